"""A stand-in for an agent in a terminal: it starts a server, asks two questions, and notes what is typed at it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

program, *options = sys.argv[1:]
server = subprocess.Popen(
    [program, "--toolsets", "inbox"],
    stdin=subprocess.PIPE,
    stdout=subprocess.PIPE,
    # The SDK's own client does this. Other clients leave the server in their process group.
    start_new_session="same-group" not in options,
)


def send(method, params, **number):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **number}).encode() + b"\n")
    server.stdin.flush()
    if number:
        server.stdout.readline()


send(
    "initialize",
    {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}},
    id=0,
)
send("notifications/initialized", {})
for number in (1, 2):
    send("tools/call", {"name": "ask_user", "arguments": {"question": "Which?"}}, id=number)
with open("heard", "ab", buffering=0) as heard:
    Path("pids").write_text(f"{os.getpid()} {server.pid}\n")
    if "busy" in options:
        signal.pause()
    for line in sys.stdin.buffer:
        heard.write(line)
