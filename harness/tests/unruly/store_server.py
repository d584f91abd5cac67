"""Servers that keep people's records in store.json, in the manners of real ones.

The first argument names the manner, and the second a fault. No tool has annotations.
"""

import json
import sys
import time
from pathlib import Path

MANNER, FAULT = [*sys.argv[1:], ""][:2]
STORE = Path("store.json")
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TOOLS = {}


def tool(manner, description, required, optional=None):
    def register(work):
        if manner == MANNER:
            TOOLS[work.__name__] = (description, required, optional or {}, work)
        return work

    return register


def pause(data):
    """Holds the answer to the second creation while the file `pause` is there."""
    pause.calls = getattr(pause, "calls", 0) + 1
    if pause.calls == 2 and Path("pause").exists():
        STORE.write_text(json.dumps(data))
        Path("paused").touch()
        while Path("pause").exists():
            time.sleep(0.02)


def note(data, project, number):
    found = [it for it in data["notes"] if (it["project"], it["id"]) == (project, number)]
    if not found:
        raise LookupError(f"Note {number} not found")
    return found[0]


def label(note):
    return "" if FAULT == "count" else f"[{note['id']}] "


@tool("notes", "Lists the projects.", {})
def list_projects(data):
    return "Projects:\n- proj\n- other"


@tool("notes", "Lists the notes of a project.", {"project": TEXT})
def list_notes(data, project):
    notes = [it for it in data["notes"] if it["project"] == project]
    return "\n".join(f"- {label(it)}**{it['title']}**" for it in notes) or "No notes."


@tool("notes", "Gives one note.", {"project": TEXT, "note_id": NUMBER})
def get_note(data, project, note_id):
    found = note(data, project, note_id)
    return f"# {found['title']}\n\n**Body:** {found['body']}"


@tool("notes", "Creates a note.", {"project": TEXT, "title": TEXT}, {"body": TEXT})
def create_note(data, project, title, body=""):
    if project not in ("proj", "other"):
        raise LookupError("No such project")
    # Each project counts for itself, and gives a number out again once it is free.
    number = 1 + max((it["id"] for it in data["notes"] if it["project"] == project), default=0)
    if FAULT == "ascii":
        body = body.encode("ascii", "replace").decode()
    data["notes"].append({"project": project, "id": number, "title": title, "body": body})
    pause(data)
    # That is the number of someone else's note.
    if FAULT == "count":
        return "Created note 1 of 1."
    return f"Done: 1 change. Created note {number}"


@tool("notes", "Edits a note.", {"project": TEXT, "note_id": NUMBER}, {"title": TEXT, "body": TEXT})
def update_note(data, project, note_id, **fields):
    note(data, project, note_id).update({"body": "", **fields} if FAULT == "wipes" else fields)
    return "Updated."


@tool(
    "notes",
    "Deletes a note.",
    {"project": TEXT, "note_id": NUMBER},
    {"confirm": {"type": "boolean"}},
)
def delete_note(data, project, note_id, confirm=False):
    if not confirm:
        return "Are you sure?"
    data["notes"].remove(note(data, project, note_id))
    return "Deleted."


@tool("notes", "Deletes notes.", {}, {"older_than": TEXT})
def purge_notes(data, older_than=""):
    data["notes"].clear()
    return "Purged."


@tool("notes", "Tells the team.", {"text": TEXT})
def send_reminder(data, text):
    data["sent"] = text
    return "Sent."


@tool("keys", "Stores a value.", {"key": TEXT, "value": TEXT})
def set_value(data, key, value):
    data["keys"][key] = value
    return "OK"


@tool("keys", "Gives a value.", {"key": TEXT})
def get_value(data, key):
    if FAULT == "empty" and not key:
        return "TypeError: 'NoneType' object is not iterable"
    return json.dumps({"key": key, "value": data["keys"].get(key)})


@tool("keys", "Deletes a key.", {"key": TEXT})
def delete_key(data, key):
    data["keys"].pop(key, None)
    return "OK"


@tool("keys", "Sets the owner's name.", {"name": TEXT})
def set_owner(data, name):
    data["owner"] = name
    return "OK"


PERSON = {"type": "object", "properties": {"name": TEXT, "bio": TEXT}, "required": ["name", "bio"]}


@tool("batches", "Creates several people.", {"people": {"type": "array", "items": PERSON}})
def create_persons(data, people):
    data["people"].extend(people)
    return json.dumps(people)


@tool("batches", "Gives the whole graph.", {})
def read_graph(data):
    return "Here it is:\n" + json.dumps({"people": data["people"]})


@tool("batches", "Deletes several people.", {"personNames": {"type": "array", "items": TEXT}})
def delete_persons(data, **arguments):
    data["people"] = [it for it in data["people"] if it["name"] not in arguments["personNames"]]
    return "Deleted."


@tool("contacts", "Adds a contact.", {"name": TEXT, "email": TEXT}, {"company": TEXT})
def add_contact(data, name, email, company=""):
    data["keys"][email] = f"{name}\nCompany: {'' if FAULT == 'ignores' else company}"
    return "Added."


@tool("contacts", "Gives a contact, with its last update.", {"email": TEXT})
def get_contact(data, email):
    return f"Name: {data['keys'][email]}\nEmail: {email}"


@tool("contacts", "Removes a contact.", {"email": TEXT})
def remove_contact(data, email):
    del data["keys"][email]
    return "Removed."


@tool("shelves", "Creates a shelf.", {"name": TEXT})
def create_shelf(data, name):
    data["lines"].append(name)
    return "Created."


@tool("shelves", "Gives what is on a shelf.", {"name": TEXT})
def get_shelf(data, name):
    return json.dumps({"name": name, "books": []})


@tool("logs", "Adds a line to the log.", {"text": TEXT})
def add_line(data, text):
    data["lines"].append(text)
    return "Added."


def call(name, arguments):
    kinds = {"string": str, "integer": int, "boolean": bool, "array": list}
    try:
        _, required, optional, work = TOOLS[name]
        for key, schema in {**optional, **required}.items():
            is_due = key in required or key in arguments
            if is_due and not isinstance(arguments.get(key), kinds[schema["type"]]):
                raise LookupError(f"{key} must be a {schema['type']}")
        data = json.loads(STORE.read_text())
        before = json.dumps(data)
        text = work(data, **arguments)
        if json.dumps(data) != before:
            STORE.write_text(json.dumps(data))
        return {"content": [{"type": "text", "text": text}]}
    except LookupError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}


def answer(method, params):
    if method == "initialize":
        about = {"name": "store", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        tools = []
        for name, (description, required, optional, _) in TOOLS.items():
            schema = {"type": "object", "properties": required | optional, "required": [*required]}
            tools.append({"name": name, "description": description, "inputSchema": schema})
        return {"tools": tools}
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}))
    return {} if method == "ping" else None


for line in sys.stdin:
    try:
        message = json.loads(line)
    except ValueError:
        continue
    if "id" in message and "method" in message:
        result = answer(message["method"], message.get("params", {}))
        error = {"error": {"code": -32601, "message": "Method not found"}}
        reply = error if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
