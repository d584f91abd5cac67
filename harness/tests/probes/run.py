"""`run.py MODULE.NAME URL` runs one of the probes here. `run.py --list` prints every case."""

from __future__ import annotations

import importlib
import json
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
EXAMPLES = os.path.join(HERE, "..", "..", "..", "examples")
sys.path += [EXAMPLES, os.path.join(EXAMPLES, "python")]


def main() -> None:
    cases = importlib.import_module("cases")
    if sys.argv[1] == "--list":
        for file in sorted(os.listdir(HERE)):
            if file.endswith(".py"):
                importlib.import_module(file.removesuffix(".py"))
        print(json.dumps(cases.CASES))
    else:
        module, name = sys.argv[1].split(".")
        cases.probe_class(getattr(importlib.import_module(module), name))(sys.argv[2]).main()


if __name__ == "__main__":
    main()
