"""A git repository with a bug, a trusted check and a user's belongings, for the kills during a proof."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from wire import Json, Server

SERVER, COMMAND = "taskflow.cli.serve", "taskflow.cli.main"
_CHECK = f"exec {shlex.quote(sys.executable)} -B -m unittest discover -s tests"
# Where the pipe exists, a test says that it has begun and then hangs, so only a kill can end it.
_TEST = """import os
import unittest

from size import size

if os.path.exists(hold := os.environ["HOLD"]):
    with open(hold, "w") as pipe:
        pipe.write(str(os.getpid()))
    os.system("sleep 600")


class Size(unittest.TestCase):
    def test_size(self):
        self.assertEqual(size({}), {})
"""
_MOST_SECONDS = 60


class Project:
    def __init__(self, folder: Path) -> None:
        self.root, self.temporary, self.hold = folder / "project", folder / "tmp", folder / "hold"
        self._saved = folder / "saved"
        self.python = ["env", f"TMPDIR={self.temporary}", f"HOLD={self.hold}", sys.executable]
        self.temporary.mkdir(parents=True)
        self.write("size.py", "def size(n):\n    return n\n")
        self.write("unused.py", "unused = 1\n")
        self.write_test("positive", 2, 2)
        self.write(".gitignore", ".env\nnode_modules/\n")
        self.write(".env", "PORT=1\n")
        self.write("node_modules/left-pad/index.js", "// The copy links to this.\n")
        self.write(".tasks/config.toml", f"[gates]\nproof = 'explain'\n\n[checks.tests]\nrun = {json.dumps(_CHECK)}\n")
        self.git("init", "--initial-branch=main")
        self.commit()
        self.write("unused.py", "# Put aside.\n")
        self.git("stash")
        self.git("checkout", "-b", "fix")
        self.taskflow("trust", "--yes").check_returncode()
        self.server = Server([*self.python, "-m", SERVER], self.root)
        """It is never killed: it prepares the work, and carries on after a kill."""

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def write_test(self, name: str, argument: int, expected: int) -> None:
        self.write(f"tests/test_{name}.py", _TEST.format(argument, expected))

    def git(self, *words: str) -> None:
        person = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        subprocess.run(["git", *person, *words], cwd=self.root, check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", "--all")
        self.git("commit", "--message", "Work")

    def taskflow(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [*self.python, "-m", COMMAND, *words]
        return subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=_MOST_SECONDS)

    def save(self) -> None:
        shutil.copytree(self.root, self._saved)

    def restore(self) -> None:
        """In the same folder, since both the trust and the start of a task belong to its path."""
        for entry in [*self.root.iterdir(), *self.temporary.iterdir()]:
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self._saved, self.root, dirs_exist_ok=True)

    def belongings(self) -> dict[str, object]:
        """The work tree and all of `.git`, and so the index, the refs and the stash."""
        paths = {path.relative_to(self.root): path for path in self.root.rglob("*")}
        return {
            str(name): (path.lstat().st_mode, path.is_file() and path.read_bytes())
            for name, path in paths.items()
            if name.parts[0] != ".tasks"
        }

    def stored(self) -> dict[str, object]:
        """The tasks' documents, and each key of their records."""
        found: dict[str, object] = {}
        for path in self.root.glob(".tasks/[!.]*/*"):
            name = f"{path.parent.name}/{path.name}"
            if path.name == "TASK.json":
                found |= {f"{name} {key}": value for key, value in json.loads(path.read_bytes()).items()}
            else:
                found[name] = path.read_bytes()
        return found

    def proof(self, task: str) -> Json:
        return json.loads((self.root / ".tasks" / task / "TASK.json").read_bytes()).get("closed", {}).get("proof", {})

    def leftovers(self) -> list[str]:
        return [path.name for path in self.temporary.iterdir()]

    def end_lingering_processes(self) -> list[str]:
        """Wait for those that work in our folders to end by themselves. Returns the ones that didn't."""
        deadline = time.monotonic() + _MOST_SECONDS
        while (found := self._processes()) and time.monotonic() < deadline:
            time.sleep(0.02)
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        return [process.info["name"] for process in found]

    def _processes(self) -> list[psutil.Process]:
        inside = f"{self.root.parent}{os.sep}"
        every = (process for process in psutil.process_iter(["name", "cwd"]) if process.pid != self.server.process.pid)
        return [process for process in every if (process.info["cwd"] or "").startswith(inside)]
