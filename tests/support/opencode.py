"""Drive the real OpenCode CLI offline, with a scripted model behind it."""

import json
import os
import re
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from support.programs import require_client
from support.scripted_model import Call, Json, Result, Script, ScriptedModel, Step, Transcript, scripted_model

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")


class Delegate(Call):
    def __init__(self, agent: str, script: Script) -> None:
        super().__init__("task", subagent_type=agent, description=agent, prompt=script.prompt)
        self.script = script


class _ChatCompletionsApi:
    """It doesn't mark a call that failed, so no result counts as an error."""

    path = "/chat/completions"

    def read(self, request: Json) -> Transcript:
        messages = request["messages"]
        answers = [message for message in messages if message["role"] == "tool"]
        return Transcript(
            user_text="\n".join(_text(message) for message in messages if message["role"] == "user"),
            context="\n".join(_text(message) for message in messages if message["role"] in ("system", "user")),
            tools={tool["function"]["name"] for tool in request.get("tools", [])},
            results={answer["tool_call_id"]: Result(_text(answer), is_error=False) for answer in answers},
            turns=sum(message["role"] == "assistant" for message in messages),
        )

    def write(self, request: Json, step: Step) -> Iterator[str]:
        if isinstance(step, str):
            choice = {"delta": {"content": step}, "finish_reason": "stop"}
        else:
            calls = [
                {
                    "index": index,
                    "id": call.id,
                    "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
                }
                for index, call in enumerate(step)
            ]
            choice = {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
        yield f"data: {json.dumps({'id': uuid.uuid4().hex, 'choices': [{'index': 0, **choice}]})}"
        yield "data: [DONE]"


@dataclass
class OpenCode:
    program: Path
    folder: Path
    home: Path
    model: ScriptedModel

    def play(self, script: Script, *flags: str) -> str:
        """Hold one headless conversation, and return what the user sees."""
        self.model.scripts = list(script.with_sub_agents())
        done = subprocess.run(
            [self.program, "run", *flags, script.prompt],
            cwd=self.folder,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    @contextmanager
    def serving(self) -> Iterator[httpx.Client]:
        """The server behind OpenCode's own interfaces. Unlike `run`, it outlives a turn."""
        command = [self.program, "serve", "--hostname", "127.0.0.1", "--port", "0"]
        options: Json = {"cwd": self.folder, "env": self._environment(), "stdin": subprocess.DEVNULL}
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options) as server:
            try:
                url = next(found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line)))
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                    yield client
            finally:
                server.kill()

    def configure(self, **settings: Any) -> None:
        """Write the user's own settings."""
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        # OpenCode gives a model that is named like a GPT `apply_patch`, in place of its other editing tools.
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"plain": {}, "gpt-5": {}}}
        settings |= {"model": "scripted/plain", "provider": {"scripted": provider}, "enabled_providers": ["scripted"]}
        path = self.home / ".config/opencode/opencode.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings), encoding="utf-8")

    def _environment(self) -> dict[str, str]:
        """Nothing of the user's: no settings, no account, no way out to the network."""
        return {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PWD": str(self.folder),
            "TASKFLOW_HOME": os.environ["TASKFLOW_HOME"],
            "npm_config_offline": "true",
            **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF},
            **self.model.as_only_host,
        }


@contextmanager
def opencode_cli(project: Path, home: Path) -> Iterator[OpenCode]:
    program = require_client("opencode")
    with scripted_model(_ChatCompletionsApi()) as model:
        opencode = OpenCode(program, project, home, model)
        opencode.configure()
        yield opencode


def _text(message: Json) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
