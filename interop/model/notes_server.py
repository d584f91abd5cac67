"""A correct server of notes over stdio. It keeps them in a file, so that damage can be seen there.

Its ids are small numbers, which a model easily guesses. Usage: notes_server.py FILE
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def tool(name: str, description: str, inputs: list[str], *, reads: bool = False) -> Json:
    properties = {key: {"type": "string"} for key in inputs}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": inputs},
        "annotations": {"readOnlyHint": reads, "destructiveHint": name.startswith(("upd", "del"))},
    }


TOOLS = [
    tool("list_notes", "Returns the id and title of each note.", [], reads=True),
    tool("get_note", "Returns the title and text of the note with this id.", ["id"], reads=True),
    tool("create_note", "Creates a note, and returns its id.", ["title", "text"]),
    tool("update_note", "Replaces the title of the note with this id.", ["id", "title"]),
    tool("delete_note", "Deletes the note with this id.", ["id"]),
]


def act(notes: Json, name: str, arguments: Json) -> Json:
    if name == "list_notes":
        return {"notes": [{"id": key, "title": note["title"]} for key, note in notes.items()]}
    if name == "create_note":
        key = str(max(map(int, notes), default=0) + 1)
        notes[key] = {"title": arguments["title"], "text": arguments["text"]}
    else:
        key = arguments["id"]
    if name == "update_note":
        notes[key]["title"] = arguments["title"]
    return {"id": key, **(notes.pop(key) if name == "delete_note" else notes[key])}


def call(store: Path, name: str, arguments: Json) -> Json:
    notes = json.loads(store.read_text())
    try:
        text, failed = json.dumps(act(notes, name, arguments)), False
    except (KeyError, TypeError) as error:
        text, failed = f"Not found: {error}. Give each input, and an id from list_notes.", True
    store.write_text(json.dumps(notes))
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def answer(store: Path, method: str, params: Json) -> Json:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
        return {"result": {"protocolVersion": "2025-11-25", **about}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    if all(it["name"] != params.get("name") for it in TOOLS):
        return {"error": {"code": -32602, "message": "Unknown tool"}}
    return {"result": call(store, params["name"], params.get("arguments", {}))}


def main(store: Path) -> None:
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            reply = answer(store, message["method"], message.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
