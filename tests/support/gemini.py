"""Drive the real Gemini CLI offline, with a scripted model behind it."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.programs import run_node_client
from support.scripted_model import Call, Json, Result, Script, ScriptedModel, Step, Transcript, scripted_model

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    # With a fixed model, no request is spent on choosing one.
    "model": {"name": "gemini-2.5-pro"},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class Delegate(Call):
    def __init__(self, agent: str, script: Script) -> None:
        super().__init__("invoke_agent", agent_name=agent, prompt=script.prompt)
        self.script = script


class _GenerateContentApi:
    path = ":streamGenerateContent"

    def read(self, request: Json) -> Transcript:
        turns = request["contents"]
        heard = [part for turn in turns if turn["role"] == "user" for part in turn["parts"]]
        answers = [part["functionResponse"] for part in heard if "functionResponse" in part]
        return Transcript(
            user_text=_text(heard),
            context=_text([*request.get("systemInstruction", {}).get("parts", []), *heard]),
            tools={
                tool["name"] for group in request.get("tools", []) for tool in group.get("functionDeclarations", [])
            },
            # The CLI may put the tool's name in front of a call's id.
            results={answer["id"].rpartition("__")[2]: _result(answer["response"]) for answer in answers},
            turns=sum(turn["role"] == "model" for turn in turns),
        )

    def write(self, request: Json, step: Step) -> Iterator[str]:
        if isinstance(step, str):
            parts = [{"text": step}]
        else:
            parts = [{"functionCall": {"id": call.id, "name": call.tool, "args": call.arguments}} for call in step]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        yield f"data: {json.dumps({'candidates': [candidate], 'responseId': uuid.uuid4().hex})}"


@dataclass
class Gemini:
    project: Path
    home: Path
    model: ScriptedModel

    def play(self, script: Script, *flags: str, command: str = "", **variables: str) -> str:
        """Hold one headless turn, which may begin with a slash command, and return what the user sees."""
        self.model.scripts = list(script.with_sub_agents())
        variables |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url, **self.model.as_only_host}
        variables |= {"TMPDIR": str(self.home), "TASKFLOW_HOME": os.environ["TASKFLOW_HOME"]}
        prompt = f"{command} {script.prompt}".strip()
        done = run_node_client("gemini", "-p", prompt, *flags, home=self.home, cwd=self.project, variables=variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def trust_project(self) -> None:
        """Answer the dialogs of a first interactive start: one for the folder, and one for its agents."""
        agents = {
            path.stem: hashlib.sha256(path.read_bytes()).hexdigest() for path in self.project.glob(".gemini/agents/*")
        }
        self.put("trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))
        self.put("acknowledgments/agents.json", json.dumps({str(self.project): agents}))

    def put(self, name: str, text: str) -> None:
        """Write one of the user's own files."""
        path = self.home / ".gemini" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


@contextmanager
def gemini_cli(project: Path, home: Path) -> Iterator[Gemini]:
    with scripted_model(_GenerateContentApi()) as model:
        gemini = Gemini(project, home, model)
        gemini.put("settings.json", json.dumps(_SETTINGS))
        yield gemini


def _text(parts: list[Json]) -> str:
    return "\n".join(part["text"] for part in parts if "text" in part)


def _result(response: Json) -> Result:
    return Result(str(response.get("error") or response.get("output")), "error" in response)
