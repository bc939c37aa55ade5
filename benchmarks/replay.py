"""Replay real commits as tasks, and hold each verdict against what the plain test runner shows.

    replay.py REPOSITORY CHECK [REPOSITORY CHECK ...] [--commits N] [--slip] [--coverage COMMAND] [--beside COMMAND]

A repository is a path or an address, with an optional `@REF` to start from. Its newest commits that change both source
and tests are taken. CHECK must print each test's result, as `pytest -rA`, `go test -v`, `cargo test`, `jest --verbose`,
`vitest --reporter=verbose` and `node --test --test-reporter=tap` do. It exits with 1 if a verdict disagrees.

Blocks are checked by other means: against the lines that `--coverage` writes to the file $COVERED, as LCOV or as a Go
profile, and if proved, by reverting git's hunks around them. `--slip` adds an untested branch to each commit.
A completion is in time if it takes at most twice a plain run, or 10 s more.
`--beside` times another tool on each commit, with the changed source files in $CHANGED, and prints its last lines.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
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
_INLINE_TESTS = "#[cfg(test)]\nmod "
_BRACED = r"^(?P<margin> *)(?:pub |export )?(?:func|fn|function) .*{\n"
_SLIPS = {
    ".py": (r"^(?P<margin> *)def .*:\n(?!\s*r?['\"])", "    if len(str(id)) > 999:\n        raise KeyError\n"),
    ".go": (_BRACED, '\tif len("a") > 999 {\n\t\tpanic("slipped")\n\t}\n'),
    ".rs": (_BRACED, '    if "a".len() > 999 {\n        panic!("slipped");\n    }\n'),
    ".ts": (_BRACED, '  if (Date.now() < 0) {\n    throw new Error("slipped");\n  }\n'),
}


class Plain(NamedTuple):
    passed: set[str]
    failed: set[str]
    status: int
    seconds: float


class Clone:
    def __init__(self, source: str, check: str, folder: Path) -> None:
        address, _, self.start = source.partition("@") if Path(source.partition("@")[0]).exists() else (source, "", "")
        self.root, self.check, self._reverted = folder / "clone", check, dict[str, bool]()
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

    def apply_inline_tests(self, commit: str) -> None:
        """Rust keeps them at the end of the source file."""
        for path in self.git("diff", "--name-only", "--diff-filter=M", f"{commit}^", commit, "--", "*.rs").splitlines():
            code, tests = (
                self.git("show", f"{side}:{path}").partition(_INLINE_TESTS) for side in (f"{commit}^", commit)
            )
            if not _TEST_FILE.search(path):
                (self.root / path).write_text(code[0] + tests[1] + tests[2], encoding="utf-8")

    def slip_in(self, commit: str) -> tuple[str, int] | None:
        """Put a branch that never runs at the top of some function of a changed file. Returns the line of its body."""
        paths = self.git("diff", "--name-only", "--diff-filter=M", f"{commit}^", commit).splitlines()
        for path in (path for path in paths if Path(path).suffix in _SLIPS and not _TEST_FILE.search(path)):
            text = (self.root / path).read_text(encoding="utf-8")
            heading, slip = _SLIPS[Path(path).suffix]
            found = re.finditer(heading, text.partition(_INLINE_TESTS)[0], re.MULTILINE)
            # An example in a comment is no code.
            if places := [each for each in found if text.rfind("/*", 0, each.end()) <= text.rfind("*/", 0, each.end())]:
                place = random.Random(commit).choice(places)
                text = text[: place.end()] + textwrap.indent(slip, place["margin"]) + text[place.end() :]
                (self.root / path).write_text(text, encoding="utf-8")
                return path, text.count("\n", 0, place.end()) + 2
        return None

    def run_beside(self, commit: str, command: str) -> str:
        self.switch(commit)
        paths = self.git("diff", "--name-only", f"{commit}^", commit).splitlines()
        changed = " ".join(path for path in paths if _CODE_FILE.search(path) and not _TEST_FILE.search(path))
        started, environment = time.perf_counter(), os.environ | {"CHANGED": changed}
        done = subprocess.run(command, shell=True, cwd=self.root, env=environment, capture_output=True, text=True)
        return "\n".join([f"{time.perf_counter() - started:.1f} s:", *done.stdout.splitlines()[-8:]])

    def covered_lines(self, command: str) -> dict[str, dict[int, bool]]:
        """By the end of each file's path, whether each line has run."""
        # In a new folder, since a tool may add to the data that it finds there.
        report = Path(tempfile.mkdtemp(dir=self.root.parent), "covered")
        found, path = defaultdict[str, dict[int, bool]](dict), ""
        subprocess.run(
            command, shell=True, cwd=self.root, env=os.environ | {"COVERED": str(report)}, capture_output=True
        )
        for line in report.read_text(encoding="utf-8").splitlines():
            path = line[3:] if line.startswith("SF:") else path
            if hit := re.match(r"DA:(\d+),(\d+)", line):
                found[path][int(hit[1])] = hit[2] != "0"
            elif hit := re.match(r"(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", line):
                for number in range(int(hit[2]), int(hit[3]) + 1):
                    found[hit[1]][number] = found[hit[1]].get(number, False) or hit[4] != "0"
        return found

    def fails_without(self, commit: str, block: Json) -> bool:
        """Whether the check fails once the hunks that touch the block are reverted."""
        header, *hunks = re.split(
            r"(?m)^(?=@@ )", self.git("diff", "-U0", "--no-renames", f"{commit}^", commit, "--", block["path"])
        )
        spans = (re.match(r"@@ \S+ \+(\d+)(?:,(\d+))?", hunk) for hunk in hunks)
        touching = [int(s[1]) <= block["end"] and block["start"] <= int(s[1]) + int(s[2] or 1) + 1 for s in spans]
        patch = header + "".join(hunk for hunk, touches in zip(hunks, touching, strict=True) if touches)
        if patch not in self._reverted:
            subprocess.run(["git", "apply", "-R", "--unidiff-zero"], cwd=self.root, input=patch, text=True)
            self._reverted[patch] = self.run_plainly().status != 0
            self.switch(commit)
        return self._reverted[patch]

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

    def complete(self, commit: str, edit: Callable[[], object] = lambda: None) -> tuple[Json, float, float]:
        """The proof, and the seconds that the first call and a repeated call took."""
        self.switch(f"{commit}^")
        with Server([sys.executable, "-m", "taskflow.cli.serve"], self.root) as server:
            task = {"task_id": commit[:10]}
            server.call("write_investigation", **task, content="Replayed.")
            server.call("write_solution_plan", **task, content="Apply the commit.")
            server.call("write_checklist", **task, checklist=[{"label": "Apply", "status": "done"}])
            self.apply(commit, ["."])
            edit()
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


def check_blocks(clone: Clone, commit: str, blocks: list[Json], coverage: str) -> Iterator[str]:
    clone.switch(commit)
    covered = clone.covered_lines(coverage) if blocks else {}
    for block in blocks:
        lines = next((lines for path, lines in covered.items() if f"/{path}".endswith(f"/{block['path']}")), {})
        # The line that defines a function runs without the function.
        first = block["start"] + (block["state"] == "untested" and block["end"] > block["start"])
        has_run = [lines[number] for number in range(first, block["end"] + 1) if number in lines]
        if block["state"] == "proved":
            agrees = clone.fails_without(commit, block) and (any(has_run) or not has_run)
        elif block["state"] == "not_tried" or not has_run:
            yield f"blocks {block['state']}, not checked"
            continue
        else:
            agrees = any(has_run) is (block["state"] == "run")
        if not agrees:
            print(f"    disputed: {block}", flush=True)
        yield f"blocks {block['state']}, confirmed" if agrees else f"BLOCKS {block['state'].upper()}, DISPUTED"


def replay(clone: Clone, options: argparse.Namespace, total: Counter[str]) -> None:
    ratios: list[tuple[float, float, float]] = []
    taken = 0
    for commit, tests in clone.commits():
        if taken == options.commits:
            break
        clone.switch(commit)
        if (after := clone.run_plainly()).status:
            print(f"{commit[:10]} left out: its own tests fail here", flush=True)
            continue
        if options.slip:
            slipped: list[tuple[str, int] | None] = []
            proof, first, again = clone.complete(commit, lambda c=commit, s=slipped: s.append(clone.slip_in(c)))
            if (place := slipped[0]) is None:
                continue
            untested = (b for b in proof.get("blocks", []) if (b["state"], b["path"]) == ("untested", place[0]))
            result = "slip flagged" if any(b["start"] <= place[1] <= b["end"] for b in untested) else "SLIP MISSED"
            remark = f"{place} {proof.get('explanation')}"
        else:
            clone.switch(f"{commit}^")
            clone.apply(commit, tests)
            clone.apply_inline_tests(commit)
            before = clone.run_plainly()
            proof, first, again = clone.complete(commit)
            result, remark = compare(proof, before, after)
        print(
            f"{commit[:10]} {result} ({after.seconds:.1f} s, {first:.1f} s, {again:.1f} s): {remark:.400}", flush=True
        )
        taken, states = taken + 1, {block["state"] for block in proof.get("blocks", [])}
        total[result] += 1
        if states:
            total["commits with blocks"] += 1
            total["commits with blocks, all tried"] += "not_tried" not in states
            total["commits with blocks, in time"] += first <= max(2 * after.seconds, after.seconds + 10)
        total.update(each["kind"] for each in proof.get("concerns", []) if each["kind"] == "special_cased")
        if options.coverage:
            total.update(check_blocks(clone, commit, proof.get("blocks", []), options.coverage))
        for command in options.beside:
            print(textwrap.indent(clone.run_beside(commit, command), "    "), flush=True)
        ratios += [(after.seconds, first, again)] if result.startswith("proved") else []
    if ratios:
        plain, first, again = map(statistics.median, zip(*ratios, strict=True))
        print(f"Medians when proved: a plain run {plain:.1f} s, completing {first:.1f} s, again {again:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+", metavar="REPOSITORY CHECK")
    parser.add_argument("--commits", type=int, default=10, help="for each repository")
    parser.add_argument("--slip", action="store_true")
    parser.add_argument("--coverage", metavar="COMMAND")
    parser.add_argument("--beside", metavar="COMMAND", action="append", default=[])
    options, total = parser.parse_args(), Counter[str]()
    for source, check in zip(options.projects[::2], options.projects[1::2], strict=True):
        print(f"== {source}; the times are those of a plain run, a completion, and a repeated one", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TASKFLOW_HOME"] = folder
            replay(Clone(source, check, Path(folder).resolve()), options, total)
    print(*(f"{number:4} {result}" for result, number in sorted(total.items())), sep="\n")
    sys.exit(any(result.isupper() for result in total))


if __name__ == "__main__":
    main()
