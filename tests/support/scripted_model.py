"""A model on loopback that follows a script, for driving real agent clients offline.

Each step of a script is one turn of the model: a `Call`, a list of calls made at once, or a text that ends the
agent's turn. A client's module supplies the `Wire`, which is as much of its provider's API as the client needs.
"""

import json
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

Json = dict[str, Any]


class Result(NamedTuple):
    text: str
    is_error: bool


class Call:
    script: "Script | None" = None
    """What the sub-agent does, if this call starts one."""

    def __init__(self, tool: str, /, **arguments: Any) -> None:
        self.id = f"toolu_{uuid.uuid4().hex}"
        self.tool = tool
        self.arguments = arguments


Step = list[Call] | str


class Transcript(NamedTuple):
    """What one request tells the model."""

    user_text: str
    context: str
    tools: set[str]
    results: dict[str, Result]
    """By the id of the call."""
    turns: int
    """How many the model has had."""


class Wire(Protocol):
    path: str
    """How the path of a request for a turn ends."""

    def read(self, request: Json) -> Transcript: ...

    def write(self, request: Json, step: Step) -> Iterable[str]:
        """One turn of the model, as server-sent events."""


class Script:
    """What the model does in one conversation and, once played, what it was told."""

    def __init__(self, *steps: Call | Step) -> None:
        self.steps = [[step] if isinstance(step, Call) else step for step in steps]
        self.calls = [call for step in self.steps if isinstance(step, list) for call in step]
        # The model knows a conversation by this text.
        self.prompt = f"Follow script {uuid.uuid4().hex}."
        self.requests: list[Json] = []
        self.transcripts: list[Transcript] = []

    @property
    def results(self) -> list[Result]:
        """The answer to each call, in the order of the script."""
        return [self.transcripts[-1].results[call.id] for call in self.calls]

    @property
    def context(self) -> str:
        """The text around the calls: the system prompt, the user's words, and whatever hooks added."""
        return self.transcripts[-1].context

    @property
    def tools(self) -> set[str]:
        """The tools on offer in the last turn."""
        return self.transcripts[-1].tools

    def with_sub_agents(self) -> Iterator["Script"]:
        yield self
        for call in self.calls:
            if call.script:
                yield from call.script.with_sub_agents()


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, wire: Wire) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.wire = wire
        self.scripts: list[Script] = []

    @property
    def as_only_host(self) -> dict[str, str]:
        """Variables that leave a client no way out to the network: the model is no proxy, so requests fail there."""
        return {"HTTP_PROXY": self.url, "HTTPS_PROXY": self.url, "NO_PROXY": "127.0.0.1"}

    def next_step(self, request: Json) -> Step:
        transcript = self.wire.read(request)
        # A request without tools is the client's own, such as for a title.
        for script in self.scripts if transcript.tools else ():
            if script.prompt in transcript.user_text:
                script.requests.append(request)
                script.transcripts.append(transcript)
                if transcript.turns < len(script.steps):
                    return script.steps[transcript.turns]
        return "The script is over."


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not urlsplit(self.path).path.endswith(self.server.wire.path):
            self.send_error(404)
            return
        request = json.loads(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in self.server.wire.write(request, self.server.next_step(request)):
            self.wfile.write(f"{event}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def scripted_model(wire: Wire) -> Iterator[ScriptedModel]:
    with ScriptedModel(wire) as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            yield model
        finally:
            model.shutdown()
