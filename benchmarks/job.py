"""One small fix on the sub-agent route, call by call as the installed instructions ask.

Run by itself, it prints every reply. Change the script whenever the command's or a role's text changes its calls.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import job_texts as texts
from wire import Refusal, Server

_CHECK = f"{shlex.quote(sys.executable)} -B -m unittest discover -s tests"
_CONFIG = f"[gates]\napproval = true\n\n[checks.tests]\nrun = '''{_CHECK}'''\n"
_FIX, _TEST = texts.STEPS


class Reply(NamedTuple):
    role: str
    tool: str
    text: str

    @property
    def size(self) -> int:
        return len(self.text.encode())


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder, self.replies = folder, []
        self._servers: dict[str, Server] = {}
        self._running = ExitStack()

    def run(self) -> list[Reply]:
        self._set_up()
        with self._running:
            self.investigate()
            self.plan()
            self.coordinate("checklist")
            self._as_person("reject", texts.TASK, "-m", texts.REJECTION)
            self.coordinate("checklist")  # The user has said to go on.
            self.revise()
            self.coordinate("checklist")
            self._as_person("approve", texts.TASK)
            self.coordinate("implement")
            self.implement()
            self.call("qa-specialist", "resume_task")
            self._set("qa-specialist", _FIX, "pending", texts.DEFECT)
            self.coordinate("implement")
            self.repair()
            self.call("qa-specialist", "resume_task")
            assert "Verdict: proved." in self.call("qa-specialist", "complete_task", summary=texts.SUMMARY)
            self.coordinate("done")
        return self.replies

    def coordinate(self, phase: str) -> None:
        reply = self.call("coordinator", "resume_task", brief=True)
        assert f"Phase: {phase}" in reply, reply

    def investigate(self) -> None:
        self.call("investigator", "search_tasks", query=texts.SYMPTOM)
        self._write_test("empty", "list(reversed(numeric_range(0, 0)))", "[]")
        self.call("investigator", "write_investigation", content=texts.INVESTIGATION)

    def plan(self) -> None:
        self.call("architect", "resume_task")
        self.call("architect", "write_solution_plan", content=texts.PLAN)
        self.propose()

    def propose(self) -> None:
        items = [{"label": label, "detail": detail} for label, detail in texts.STEPS.items()]
        self.call("architect", "write_checklist", checklist=[items[0], items[1] | {"after": [_FIX]}], refused=True)

    def revise(self) -> None:
        self.call("architect", "resume_task")
        self.call("architect", "edit_document", document="plan", **texts.REVISION)
        self.propose()

    def implement(self) -> None:
        self.call("implementer", "resume_task")
        self._claim(_FIX)
        self._write("ranges.py", texts.FIRST_FIX)
        self._set("implementer", _FIX, "done", texts.EVIDENCE[0])
        self._claim(_TEST)
        self._write_test("directions", "list(reversed(numeric_range(1, 5, -1)))", "[]")
        self._set("implementer", _TEST, "done", texts.EVIDENCE[1])

    def repair(self) -> None:
        self.call("implementer", "resume_task")
        self._claim(_FIX)
        self._write("ranges.py", texts.SECOND_FIX)
        floats = "numeric_range(0.0, 1.0, 0.1)"
        self._write_test("floats", f"list(reversed({floats}))", f"list({floats})[::-1]")
        self._set("implementer", _FIX, "done", texts.REPAIR)

    def call(self, role: str, tool: str, *, refused: bool = False, **arguments: object) -> str:
        if role not in self._servers:
            command = [sys.executable, "-m", "taskflow.cli.serve", *([] if role == "coordinator" else ["--role", role])]
            self._servers[role] = self._running.enter_context(Server(command, self.folder))
        if tool != "search_tasks":
            arguments["task_id"] = texts.TASK
        try:
            text = self._servers[role].call(tool, **arguments)
        except Refusal as refusal:
            if not refused:
                raise
            text = str(refusal)
        self.replies.append(Reply(role, tool, text))
        return text

    def _claim(self, expected: str) -> None:
        assert expected in self.call("implementer", "claim_checklist_item", agent="implementer-1")

    def _set(self, role: str, label: str, status: str, notes: str) -> None:
        self.call(role, "set_checklist_item_status", task_label=label, status=status, notes=notes)

    def _set_up(self) -> None:
        self._write("ranges.py", texts.SOURCE)
        self._write_test("forwards", "list(numeric_range(0, 3))", "[0, 1, 2]")
        self._write(".tasks/config.toml", _CONFIG)
        self._run("git", "init", "--quiet")
        self._run("git", "config", "user.name", "Ada")
        self._run("git", "config", "user.email", "ada@example.com")
        self._run("git", "add", ".")
        self._run("git", "commit", "--quiet", "--no-gpg-sign", "-m", "Add numeric_range")
        self._as_person("trust", "--yes")

    def _as_person(self, *arguments: str) -> None:
        self._run(sys.executable, "-c", "from taskflow.cli.main import main; main()", *arguments)

    def _run(self, *command: str) -> None:
        subprocess.run(command, cwd=self.folder, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def _write_test(self, name: str, actual: str, expected: str) -> None:
        self._write(f"tests/test_{name}.py", texts.test_file(name, actual, expected))

    def _write(self, name: str, text: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["TASKFLOW_HOME"] = temporary
        replies = Job(Path(temporary).resolve() / "project").run()
    for reply in replies:
        print(f"--- {reply.role}: {reply.tool}, {reply.size:,} bytes\n{reply.text}")
    print(f"--- In all: {len(replies)} calls, {sum(reply.size for reply in replies):,} bytes")
