"""Drive the real Claude Code CLI offline, with a scripted model behind it.

    with claude_code(project, home) as claude:
        claude.run("mcp", "add", "taskflow", launcher)
        script = Script(Call("mcp__taskflow__read_checklist", task_id="login"), "Read it.")
        claude.play(script, "--allowedTools", "mcp__taskflow")
        assert not script.results[0].is_error

`Delegate` is the call that starts a sub-agent, which follows a script of its own.
"""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.programs import require_client
from support.scripted_model import Call, Json, Result, Script, ScriptedModel, Step, Transcript, scripted_model
from support.terminal import Terminal, terminal


class Delegate(Call):
    def __init__(self, agent: str, script: Script) -> None:
        super().__init__("Agent", subagent_type=agent, description=agent, prompt=script.prompt, run_in_background=False)
        self.script = script


class _MessagesApi:
    path = "/v1/messages"

    def read(self, request: Json) -> Transcript:
        messages = request["messages"]
        blocks = [block for message in messages for block in _as_blocks(message["content"])]
        answers = [block for block in blocks if block["type"] == "tool_result"]
        return Transcript(
            user_text="\n".join(_text(message["content"]) for message in messages if message["role"] == "user"),
            context=_text([*_as_blocks(request.get("system", [])), *blocks]),
            tools={tool["name"] for tool in request.get("tools", [])},
            results={
                each["tool_use_id"]: Result(_text(each.get("content", "")), each.get("is_error", False))
                for each in answers
            },
            turns=sum(message["role"] == "assistant" for message in messages),
        )

    def write(self, request: Json, step: Step) -> Iterator[str]:
        for kind, fields in _events(request["model"], step):
            yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}"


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

    @contextmanager
    def converse(self, script: Script, *flags: str | Path) -> Iterator[Terminal]:
        """Start an interactive conversation. Auto mode is off, since it needs the real service."""
        self.model.scripts = list(script.with_sub_agents())
        (self.home / ".claude" / "settings.json").write_text(json.dumps({"disableAutoMode": "disable"}))
        with terminal([self.program, "/mcp", *flags], self.project, self._environment()) as window:
            window.wait_for("✔ taskflow")  # A first message doesn't wait for the server.
            window.press("Escape", script.prompt, "Enter")
            yield window

    def trust_project(self) -> None:
        """Answer the dialogs of a first interactive start, without which the project's allow rules don't count."""
        state = self.home / ".claude" / ".claude.json"
        state.parent.mkdir(exist_ok=True)
        answers = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
        state.write_text(json.dumps({**answers, "projects": {str(self.project): {"hasTrustDialogAccepted": True}}}))

    def _environment(self) -> dict[str, str]:
        """Nothing of the user's: no settings, no account, no way out to the network."""
        return {
            "PATH": self.path,
            "HOME": str(self.home),
            "TASKFLOW_HOME": str(self.home / "taskflow"),
            "TMPDIR": str(self.home),
            "CLAUDE_CODE_TMPDIR": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": self.model.url,
            **self.model.as_only_host,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_TELEMETRY": "1",
        }


@contextmanager
def claude_code(project: Path, home: Path) -> Iterator[ClaudeCode]:
    program = require_client("claude")
    with scripted_model(_MessagesApi()) as model:
        yield ClaudeCode(program, project, home, model)


def _as_blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content: str | list[Json]) -> str:
    return "\n".join(block["text"] for block in _as_blocks(content) if block["type"] == "text")


def _events(model: str, step: Step) -> Iterator[tuple[str, Json]]:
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
