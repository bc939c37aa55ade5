"""Drive the real Claude Code CLI offline, with a scripted model behind it.

    with claude_code(project, home) as claude:
        claude.run("mcp", "add", "taskflow", launcher)
        script = Script(Call("mcp__taskflow__read_checklist", task_id="login"), "Read it.")
        claude.play(script, "--allowedTools", "mcp__taskflow")
        assert not script.results[0].is_error

Each step of a script is one turn of the model: a `Call`, a list of calls made at once, or a text that
ends the conversation. `Delegate` is the call that starts a sub-agent, which follows a script of its own.
"""

import json
import os
import subprocess
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from support.programs import require_client

Json = dict[str, Any]


class Result(NamedTuple):
    text: str
    is_error: bool


class Call:
    def __init__(self, tool: str, /, **arguments: Any) -> None:
        self.id = f"toolu_{uuid.uuid4().hex}"
        self.tool = tool
        self.arguments = arguments


class Script:
    """What the model does in one conversation and, once played, what it was told."""

    def __init__(self, *steps: Call | list[Call] | str) -> None:
        self.steps = [[step] if isinstance(step, Call) else step for step in steps]
        self.calls = [call for step in self.steps if isinstance(step, list) for call in step]
        # The model knows a conversation by this text.
        self.prompt = f"Follow script {uuid.uuid4().hex}."
        self.requests: list[Json] = []

    @property
    def results(self) -> list[Result]:
        """The answer to each call, in the order of the script."""
        answers = {block["tool_use_id"]: block for block in self._blocks() if block["type"] == "tool_result"}
        ordered = [answers[call.id] for call in self.calls]
        return [Result(_text(answer["content"]), answer.get("is_error", False)) for answer in ordered]

    @property
    def context(self) -> str:
        """The text around the calls: the system prompt, the user's words, and whatever hooks added."""
        return _text([*_as_blocks(self.requests[-1]["system"]), *self._blocks()])

    @property
    def tools(self) -> set[str]:
        """The tools on offer in the last turn."""
        return {tool["name"] for tool in self.requests[-1]["tools"]}

    def with_sub_agents(self) -> Iterator["Script"]:
        yield self
        for call in self.calls:
            if isinstance(call, Delegate):
                yield from call.script.with_sub_agents()

    def _blocks(self) -> list[Json]:
        return [block for message in self.requests[-1]["messages"] for block in _as_blocks(message["content"])]


class Delegate(Call):
    def __init__(self, agent: str, script: Script) -> None:
        super().__init__("Agent", subagent_type=agent, description=agent, prompt=script.prompt, run_in_background=False)
        self.script = script


class ScriptedModel(ThreadingHTTPServer):
    """As much of the Messages API as the CLI needs."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts: list[Script] = []

    def next_step(self, request: Json) -> list[Call] | str:
        messages = request["messages"]
        heard = "\n".join(_text(message["content"]) for message in messages if message["role"] == "user")
        for script in self.scripts:
            if script.prompt in heard:
                script.requests.append(request)
                turn = sum(message["role"] == "assistant" for message in messages)
                if turn < len(script.steps):
                    return script.steps[turn]
        return "The script is over."


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if urlsplit(self.path).path != "/v1/messages":
            self.send_error(404)
            return
        request = json.loads(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, fields in _events(request["model"], self.server.next_step(request)):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@dataclass
class ClaudeCode:
    program: Path
    project: Path
    home: Path
    model: ScriptedModel
    path: str = os.defpath

    def run(self, *arguments: str | Path) -> str:
        """Run `claude` in the project, and return its stdout."""
        done = subprocess.run(
            [self.program, *arguments],
            cwd=self.project,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def play(self, script: Script, *flags: str | Path, command: str = "") -> str:
        """Hold one headless conversation, which may begin with a slash command, and return what the user sees."""
        self.model.scripts = list(script.with_sub_agents())
        return self.run("--print", f"{command} {script.prompt}".strip(), *flags)

    def trust_project(self) -> None:
        """Answer the dialog of a first interactive start, without which the project's allow rules don't count."""
        state = self.home / ".claude" / ".claude.json"
        state.parent.mkdir(exist_ok=True)
        state.write_text(json.dumps({"projects": {str(self.project): {"hasTrustDialogAccepted": True}}}))

    def _environment(self) -> dict[str, str]:
        """Nothing of the user's: no settings, no account, no way out to the network."""
        return {
            "PATH": self.path,
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "CLAUDE_CODE_TMPDIR": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            # The model is no proxy, so any other request fails there.
            "HTTP_PROXY": self.model.url,
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }


@contextmanager
def claude_code(project: Path, home: Path) -> Iterator[ClaudeCode]:
    program = require_client("claude")
    with ScriptedModel() as model:
        threading.Thread(target=model.serve_forever).start()
        try:
            yield ClaudeCode(program, project, home, model)
        finally:
            model.shutdown()


def _as_blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[Json]) -> str:
    return "\n".join(block["text"] for block in _as_blocks(content) if block["type"] == "text")


def _events(model: str, step: list[Call] | str) -> Iterator[tuple[str, Json]]:
    """One turn of the model, as server-sent events."""
    if isinstance(step, str):
        stop_reason = "end_turn"
        parts = [({"type": "text", "text": ""}, {"type": "text_delta", "text": step})]
    else:
        stop_reason = "tool_use"
        parts = [
            (
                {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
            )
            for call in step
        ]
    usage = {"input_tokens": 0, "output_tokens": 0}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}

    yield "message_start", {"message": {**message, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(parts):
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": stop_reason}, "usage": usage}
    yield "message_stop", {}
