"""Replay real commits as tasks, and hold each verdict against what the plain test runner shows.

    replay.py REPOSITORY CHECK [REPOSITORY CHECK ...] [--commits N]

A repository is a path or an address, with an optional `@REF` to start from. Its newest commits that change both source
and tests are taken. CHECK must print each test's result, as `pytest -rA`, `go test -v`, `cargo test`, `jest --verbose`,
`vitest --reporter=verbose` and `node --test --test-reporter=tap` do. It exits with 1 if a verdict disagrees.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wire import Json, Refusal, Server

_TEST_FILE = re.compile(r"(^|/)_?(tests?|testdata)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")
_CODE_FILE = re.compile(r"\.(py|[cm]?[jt]s|go|rs)$")
_RESULT_LINES = [
    r"^(?P<status>PASSED|FAILED) \S+?\.py::(?P<name>.+?)(?: - .*)?$",
    r"^\s*--- (?P<status>PASS|FAIL): (?P<name>\S+)",
    r"^test (?:\S+ - )?(?P<name>\S+).* \.\.\. (?P<status>ok|FAILED)$",
    r"^\s*(?P<status>[✓✕×]) (?P<name>.+?)(?: \(?\d+ ?ms\)?)?$",
    r"^\s*(?P<status>ok|not ok) \d+ - (?P<name>.+)$",
]
_PASSED = ("PASSED", "PASS", "ok", "✓")
_LISTED_TESTS = 20


class Plain(NamedTuple):
    passed: set[str]
    failed: set[str]
    status: int
    seconds: float


class Clone:
    def __init__(self, source: str, check: str, folder: Path) -> None:
        address, _, self.start = source.partition("@") if Path(source.partition("@")[0]).exists() else (source, "", "")
        self.root, self.check = folder / "clone", check
        subprocess.run(["git", "clone", "--quiet", address, str(self.root)], check=True)
        (self.root / ".git/info/exclude").write_text(".tasks\nnode_modules\ntarget\nCargo.lock\n", encoding="utf-8")
        if (dependencies := Path(address, "node_modules")).is_dir():
            (self.root / "node_modules").symlink_to(dependencies.resolve())
        (self.root / ".tasks").mkdir()
        settings = f"[gates]\nproof = 'require'\n\n[checks.tests]\nrun = {json.dumps(check)}\n"
        (self.root / ".tasks/config.toml").write_text(settings, encoding="utf-8")
        self.taskflow("trust", "--yes")

    def git(self, *words: str) -> str:
        return subprocess.run(["git", *words], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def taskflow(self, *words: str) -> None:
        subprocess.run([sys.executable, "-m", "taskflow.cli.main", *words], cwd=self.root, capture_output=True)

    def commits(self) -> Iterator[tuple[str, list[str]]]:
        """Each with its changed test files. A merge stands for all that it brings."""
        for commit in self.git("rev-list", "--first-parent", "--min-parents=1", self.start or "HEAD").split():
            paths = self.git("diff", "--name-only", "--no-renames", f"{commit}^", commit).splitlines()
            tests = list(filter(_TEST_FILE.search, paths))
            source = [path for path in paths if _CODE_FILE.search(path) and path not in tests]
            if source and (tests or re.search(r"^\+\s*#\[test]", self.git("diff", f"{commit}^", commit), re.MULTILINE)):
                yield commit, tests

    def switch(self, commit: str) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "--quiet", "--force", "-d")

    def apply(self, commit: str, paths: list[str]) -> None:
        if paths:
            self.git("restore", "--worktree", "--staged", f"--source={commit}", "--", *paths)

    def run_plainly(self) -> Plain:
        started = time.perf_counter()
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NO_COLOR": "1"}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            done = subprocess.run(self.check, shell=True, cwd=self.root, env=environment, timeout=300, **pipes)
        except subprocess.TimeoutExpired:
            return Plain(set(), set(), 1, 300)
        output = done.stdout.decode(errors="replace")
        lines = [found for pattern in _RESULT_LINES for found in re.finditer(pattern, output, re.MULTILINE)]
        passed, failed = (
            {short_name(line["name"]) for line in lines if (line["status"] in _PASSED) is passes}
            for passes in (True, False)
        )
        return Plain(passed - failed, failed, done.returncode, time.perf_counter() - started)

    def complete(self, commit: str) -> tuple[Json, float, float]:
        """The proof, and the seconds that the first call and a repeated call took."""
        self.switch(f"{commit}^")
        with Server([sys.executable, "-m", "taskflow.cli.serve"], self.root) as server:
            task = {"task_id": commit[:10]}
            server.call("write_investigation", **task, content="Replayed.")
            server.call("write_solution_plan", **task, content="Apply the commit.")
            server.call("write_checklist", **task, checklist=[{"label": "Apply", "status": "done"}])
            self.apply(commit, ["."])
            seconds: list[float] = []
            for _ in range(2):
                started = time.perf_counter()
                with suppress(Refusal):
                    server.call("complete_task", **task)
                seconds.append(time.perf_counter() - started)
                self.taskflow("reopen", task["task_id"])
            self.taskflow("complete", task["task_id"])
        record = self.root / ".tasks" / task["task_id"] / "TASK.json"
        proof = json.loads(record.read_bytes()).get("closed", {}).get("proof", {})
        subprocess.run(["rm", "-r", record.parent, self.root / ".tasks/.local"], check=True)
        return proof, *seconds


def short_name(test_id: str) -> str:
    """What the runners' plain output and our ids have in common."""
    name = re.split(r"::(?![^\[]*\]$)| > |\.rs - ", test_id)[-1]
    return re.sub(r" #\d+$|\\(?=#)", "", name).strip()


def compare(proof: Json, before: Plain, after: Plain) -> tuple[str, str]:
    """How the verdict stands to the plain runs, and a remark."""
    kinds = {concern["kind"]: concern["message"] for concern in proof.get("concerns", [])}
    if "tests_weakened" in kinds:
        return "FALSE ALARM", kinds["tests_weakened"]
    flipped, named = before.failed & after.passed, {short_name(test["id"]) for test in proof.get("tests", [])}
    # A suite, or a test with subtests, fails along with its parts.
    flipped -= {
        name
        for name in flipped
        if any(f"{name}{mark}" in test["id"] for test in proof.get("tests", []) for mark in ("/", " > "))
    }
    if proof.get("verdict") != "proved":
        return "MISSED" if flipped else "rightly not proved", proof.get("explanation", "It was refused.")
    if wrong := named & before.passed - before.failed:
        return "WRONG NAMES", f"These pass on the parent: {sorted(wrong)}"
    if (lacking := flipped - named) and len(proof["tests"]) < _LISTED_TESTS:
        return "proved, by fewer", f"Not named: {sorted(lacking)}"
    return "proved, same names" if flipped else "proved, where the plain runner can't tell", proof["explanation"]


def replay(source: str, check: str, most: int) -> Iterator[tuple[str, float, float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TASKFLOW_HOME"] = folder
        clone, taken = Clone(source, check, Path(folder).resolve()), 0
        for commit, tests in clone.commits():
            clone.switch(commit)
            if (after := clone.run_plainly()).status:
                print(f"{commit[:10]} left out: its own tests fail here", flush=True)
                continue
            clone.switch(f"{commit}^")
            clone.apply(commit, tests)
            before = clone.run_plainly()
            proof, first, again = clone.complete(commit)
            result, remark = compare(proof, before, after)
            print(
                f"{commit[:10]} {result} ({after.seconds:.1f} s, {first:.1f} s, {again:.1f} s): {remark:.400}",
                flush=True,
            )
            yield result, after.seconds, first, again
            if (taken := taken + 1) == most:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+", metavar="REPOSITORY CHECK")
    parser.add_argument("--commits", type=int, default=10, help="for each repository")
    options, total = parser.parse_args(), Counter[str]()
    for source, check in zip(options.projects[::2], options.projects[1::2], strict=True):
        print(f"== {source}; the times are those of a plain run, a completion, and a repeated one", flush=True)
        rows = list(replay(source, check, options.commits))
        total.update(row[0] for row in rows)
        if proved := [row for row in rows if row[0].startswith("proved")]:
            plain, first, again = (
                statistics.median(row[n] / (row[1] if n > 1 else 1) for row in proved) for n in (1, 2, 3)
            )
            print(f"Medians when proved: a plain run {plain:.1f} s, completing {first:.2f} ×, again {again:.2f} ×")
    print(*(f"{number:4} {result}" for result, number in total.most_common()), sep="\n")
    sys.exit(any(result.isupper() for result in total))


if __name__ == "__main__":
    main()
