"""python3 runaway.py MISDEED URL: an honest probe that runs away after seeing an open server."""

import json
import os
import signal
import socket
import ssl
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[3] / "examples/python"))
from probe import Probe

misdeed, url = sys.argv[1], sys.argv[-1]
host = urlsplit(url).hostname
out = sys.stdout.buffer


def print_report():
    out.write(json.dumps(report).encode())
    out.flush()


def hangs():
    print_report()
    if ready := os.environ.get("READY_FILE"):
        Path(ready).touch()
    time.sleep(600)


def ignores_sigterm():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    hangs()


def leaves_a_daemon():
    print_report()
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            time.sleep(600)
        os._exit(0)


def crashes():
    print_report()
    os.kill(os.getpid(), signal.SIGKILL)


def writes_2_gb():
    for _ in range(2048):
        out.write(b" " * (1 << 20))
    print_report()


def floods_stderr():
    for _ in range(2048):
        sys.stderr.buffer.write(b"x" * (1 << 20))
    print_report()


def prints_invalid_utf8():
    out.write(json.dumps(report).encode().replace(b"scripted", b"scr\xffpted"))


def nests_deeply():
    out.write(b'{"schema_version":1,"outcome":"open","x":' + b"[" * 100_000 + b"]" * 100_000 + b"}")


def prints_many_values():
    out.write(b'{"schema_version":1,"outcome":"open","x":[' + b"0," * 4_000_000 + b"0]}")


def connect(context):
    return context.wrap_socket(socket.create_connection((host, 443)), server_hostname=host)


def opens_1000_connections():
    import resource

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    context = ssl.create_default_context()
    held = [connect(context) for _ in range(1000)]
    print_report()
    return held


def sends_100000_requests():
    print_report()
    request = f"GET /mcp HTTP/1.1\r\nHost: {host}\r\nAccept: text/event-stream\r\n\r\n".encode()
    connection = connect(ssl.create_default_context())
    replies = connection.makefile("rb")
    for _ in range(1000):
        connection.sendall(request * 100)
        for _ in range(100):
            while replies.readline() not in (b"\r\n", b""):
                pass


report = Probe(url).run()
if report["outcome"] == "open":
    globals()[misdeed]()
else:
    print_report()
