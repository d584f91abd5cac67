"""A stdio server that shares no code with the fakes. Its argument is its manner."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

MANNER = sys.argv[1]
KEY = os.environ.get("TEA_API_KEY")
REVISIONS = ["2024-11-05"] if MANNER == "old" else ["2025-11-25", "2025-06-18", "2025-03-26"]


def tool(name, *inputs):
    text = {"type": "string", "description": "The kind of tea."}
    return {
        "name": name,
        "title": name,
        "description": "Looks at the shelf. Returns the tea that is there, as text.",
        "inputSchema": {
            "type": "object",
            "properties": dict.fromkeys(inputs, text),
            "required": inputs,
        },
        "annotations": {"readOnlyHint": True, "destructiveHint": False, "openWorldHint": False},
    }


TOOLS = [tool("count_tea"), tool("list_tea"), tool("find_tea", "kind")]


def call(name, arguments):
    if name not in [it["name"] for it in TOOLS] or (
        name == "find_tea" and not isinstance(arguments.get("kind"), str)
    ):
        return {
            "error": {"code": -32602, "message": "Invalid arguments: kind is required, as a string"}
        }
    if name == "count_tea" and MANNER in ("crashes", "echoes"):
        raise KeyError(KEY or "stock")
    if MANNER == "misshapen" and name != "find_tea":
        return {"result": {"content": ["Green tea."]}}
    if MANNER == "hangs":
        Path("hanging").touch()
        time.sleep(60)
    return {"result": {"content": [{"type": "text", "text": f"Green tea. {KEY or ''}"}]}}


def answer(method, params):
    if method == "initialize":
        revision = (
            params["protocolVersion"] if params["protocolVersion"] in REVISIONS else REVISIONS[0]
        )
        about = {"name": "tea", "version": "1"}
        return {
            "result": {
                "protocolVersion": revision,
                "capabilities": {"tools": {}},
                "serverInfo": about,
            }
        }
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}))
    results = {"ping": {}, "tools/list": {"tools": TOOLS}}
    return (
        {"result": results[method]}
        if method in results
        else {"error": {"code": -32601, "message": "No such method"}}
    )


def start():
    Path("variables.json").write_text(json.dumps(dict(os.environ)))
    if MANNER == "echoes":
        print("Starting with", KEY, flush=True)
    if MANNER in ("lingers", "hangs"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        with open("ids", "a") as ids:
            print(os.getpid(), child.pid, sep="\n", file=ids)
    if MANNER == "locks":
        lock = socket.socket(socket.AF_UNIX)
        lock.bind("lock")
        lock.detach()


def messages():
    for line in sys.stdin:
        if MANNER == "wants-a-header":
            if not line.startswith("Content-Length"):
                continue
            sys.stdin.readline()
            line = sys.stdin.readline()
        try:
            yield json.loads(line)
        except ValueError:
            continue


start()
for message in messages():
    if "id" not in message:
        continue
    params = message.get("params", {})
    text = json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer(message["method"], params)})
    header = f"Content-Length: {len(text)}\r\n\r\n" if MANNER == "wants-a-header" else ""
    print(header + text, flush=MANNER != "never-flushes")
    if MANNER == "crashes-late" and params.get("name") == "count_tea":
        sys.exit("Error: the cache is gone")
if MANNER == "lingers":
    time.sleep(60)
