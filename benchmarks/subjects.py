"""The servers under measurement, and how each is set up and asked to do the same things."""

import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from wire import Server

HERE = Path(__file__).resolve().parent
ITEMS_IN_A_TASK = 5
PROSE = "The session expires while the form is open, so the request that follows is turned away. " * 6


class Taskflow:
    name = "taskflow"
    command = (str(HERE.parent / "start-mcp.sh"),)

    def __init__(self, folder: Path, tasks: int, items: int = ITEMS_IN_A_TASK) -> None:
        self.folder = _repository(folder)
        # The server writes one task, and the rest are copies of its files.
        with self.start() as server:
            server.call("write_investigation", task_id="task-1", content=f"# Login times out\n\n{PROSE}\n")
            server.call("write_solution_plan", task_id="task-1", content=f"# Plan\n\n{PROSE}\n")
            checklist = [{"label": f"Step {number}", "status": "pending"} for number in range(items)]
            server.call("write_checklist", task_id="task-1", checklist=checklist)
        for number in range(2, tasks + 1):
            shutil.copytree(folder / ".tasks/task-1", folder / f".tasks/task-{number}")

    def start(self) -> Server:
        return Server(list(self.command), self.folder)

    def add(self, server: Server, task: int, label: str) -> None:
        server.call("add_checklist_item", task_id=f"task-{task}", task_label=label)

    def list(self, server: Server) -> str:
        return server.call("list_tasks")

    def stored_items(self, task: int) -> int:
        return len(json.loads((self.folder / f".tasks/task-{task}/CHECKLIST.json").read_bytes()))


class Backlog:
    name = "Backlog.md"
    program = str(HERE / "node_modules/.bin/backlog")

    def __init__(self, folder: Path, tasks: int, items: int = ITEMS_IN_A_TASK) -> None:
        self.folder = _repository(folder)
        settings = ["--integration-mode", "none", "--auto-open-browser", "false", "--include-remote", "false"]
        self._run("init", "benchmark", "--defaults", *settings)
        criteria = [word for number in range(items) for word in ("--ac", f"Step {number}")]
        self._run("task", "create", "Login times out", "--description", PROSE, "--plan", PROSE, *criteria)
        first = self._file(1)
        text = first.read_text(encoding="utf-8")
        for number in range(2, tasks + 1):
            copy = first.with_name(first.name.replace("task-1 ", f"task-{number} "))
            copy.write_text(text.replace("id: TASK-1\n", f"id: TASK-{number}\n"), encoding="utf-8")

    def start(self) -> Server:
        return Server([self.program, "mcp", "start"], self.folder)

    def add(self, server: Server, task: int, label: str) -> None:
        server.call("task_edit", id=f"task-{task}", acceptanceCriteriaAdd=[label])

    def list(self, server: Server) -> str:
        return server.call("task_list")

    def stored_items(self, task: int) -> int:
        return self._file(task).read_text(encoding="utf-8").count("- [ ] #")

    def _file(self, task: int) -> Path:
        return next((self.folder / "backlog/tasks").glob(f"task-{task} *.md"))

    def _run(self, *arguments: str) -> None:
        subprocess.run(
            [self.program, *arguments], cwd=self.folder, check=True, capture_output=True, stdin=subprocess.DEVNULL
        )


def start_bare(folder: Path) -> Server:
    return Server([sys.executable, "-I", str(HERE / "bare_server.py")], folder)


def large_repository(folder: Path, files: int) -> Path:
    """Committed and packed, with 100 files in each folder."""
    git = partial(subprocess.run, cwd=_repository(folder), check=True, text=True)
    commit = "commit refs/heads/large\ncommitter Ada <ada@example.com> 0 +0000\ndata 0\n"
    entries = (f"M 644 inline part-{n // 100}/file-{n % 100}.py\ndata <<END\nnumber = {n}\nEND\n" for n in range(files))
    git(["git", "fast-import", "--quiet"], input=commit + "".join(entries))
    git(["git", "checkout", "--quiet", "large"])
    time.sleep(1)  # Git reads again any file that is as new as its index.
    git(["git", "update-index", "--refresh", "--force-write-index"])
    return folder


def _repository(folder: Path) -> Path:
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    return folder
