"""Wraps `cargo test`, and reads its text: stable Rust has no other form of results. Runs in taskflow's Python."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from .report import KEEP_GOING, ROOT, SELECTION, Report, is_selected, relative

# From `cargo test --help` and `cargo test -- --help`.
_TAKES_VALUE = re.compile(
    r"-[pFjZC]|--(package|exclude|features|jobs|profile|target|target-dir|manifest-path|color|config|message-format"
    r"|bin|test|example|bench|skip|test-threads|format|logfile|shuffle-seed)"
)
_TARGET_FLAG = re.compile(r"--(lib|doc|bins|tests|examples|benches|all-targets|(bin|test|example|bench)=.*)")
_NOT_COVERED = re.compile(r"^error: (no \w+ targets? |target .* requires the features)", re.MULTILINE)
_RESULT = re.compile(r"test (\S+|.+ \(line \d+\))(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)?")
_QUIET = {"-q", "--quiet"}


def run(command: list[str]) -> int | None:
    """The exit status, or None for a command that runs no tests, or whose output another program reads."""
    split = command.index("--") if "--" in command else len(command)
    own, harness = _join_values(command[:split]), _join_values(command[split + 1 :])
    words = [word for word in own[1:] if not word.startswith(("-", "+"))]
    others = r"--no-run|--list|-h|--help|--message-format=.*|--format=(json|junit)"
    if words[:1] != ["test"] or any(re.fullmatch(others, word) for word in own + harness):
        return None

    session = _Session(Report(command), own, harness)
    has_filter = len(words) > 1 or any(word == "--exact" or not word.startswith("-") for word in harness)
    given = [word for word in own if _TARGET_FLAG.fullmatch(word)]
    status = 0
    if SELECTION is None:
        status = session.test(given, [], is_last_try=not KEEP_GOING)
    if SELECTION is not None or (KEEP_GOING and not session.has_built):
        # One at a time, since a target that can't be built would keep all the others from running.
        for flag, filters in _plan(session.list_targets(), given).items():
            status = session.test([flag], [] if has_filter or "" in filters else sorted(filters)) or status
    session.report.end(session.is_complete)
    return status


def _join_values(words: list[str]) -> list[str]:
    joined: list[str] = []
    for word in words:
        if joined and _TAKES_VALUE.fullmatch(joined[-1]):
            joined[-1] += f"={word}" if joined[-1].startswith("--") else word
        else:
            joined.append(word)
    return joined


def _plan(targets: list[dict[str, Any]], given: list[str]) -> dict[str, set[str]]:
    """The flag of each target to run, with filters for its tests' names. An empty filter matches all."""
    plan: dict[str, set[str]] = {}
    for target in targets:
        kind = target["kind"][0]
        is_library = kind not in ("bin", "test", "example", "bench", "custom-build")
        flag = "--lib" if is_library else f"--{kind}={target['name']}"
        plurals = {"--all-targets", "--benches" if kind == "bench" else f"--{kind}s"}
        is_covered = {flag, *plurals} & {*given} or (target["test"] and (not given or "--tests" in given))
        for file in _selected_files(target):
            names = (SELECTION or {}).get(file)
            if is_covered and kind != "custom-build" and names != [""]:
                plan.setdefault(flag, set()).update(filter(None, names) if names else [""])
            if is_library and target["doctest"] and given in ([], ["--doc"]) and is_selected(file, ""):
                if SELECTION is None:
                    plan["--doc"] = {""}
                elif re.search(r"^\s*(//[/!]|/\*[*!]|#!?\[.*doc)", _source(Path(ROOT, file)), re.MULTILINE):
                    plan.setdefault("--doc", set()).add(os.path.basename(file))
    return plan


def _selected_files(target: dict[str, Any]) -> list[str]:
    """The files that are the target's first file or one of its modules."""
    top = Path(target["src_path"]).resolve()
    if SELECTION is None:
        return [relative(top)]

    def is_module(path: Path) -> bool:
        if path.suffix != ".rs" or not path.is_relative_to(top.parent) or not path.is_file():
            return False
        name = re.escape(path.relative_to(top.parent).parts[0].removesuffix(".rs"))
        return bool(re.search(rf'\bmod\s+(r#)?{name}\b|"{name}(/|\.rs")|automod::', _source(top)))

    return [file for file in SELECTION if Path(ROOT, file) == top or is_module(Path(ROOT, file))]


class _Session:
    def __init__(self, report: Report, own: list[str], harness: list[str]) -> None:
        self.report = report
        self.is_complete = True
        self.has_built = True
        quiet = {*_QUIET, "--format=terse"}
        self._is_quiet = bool(quiet & {*own, *harness})
        self._own = [word for word in own if word not in quiet and not _TARGET_FLAG.fullmatch(word)]
        self._harness = [word for word in harness if word not in quiet]
        self._unloaded: set[str] = set()
        toolchain = [word for word in own[1:2] if word.startswith("+")]
        manifest = [word for word in own if word.startswith("--manifest-path=")]
        listing = [own[0], *toolchain, "metadata", "--no-deps", "--offline", "--format-version=1", *manifest]
        self._metadata = json.loads(subprocess.run(listing, capture_output=True).stdout or "{}")

    def list_targets(self) -> list[dict[str, Any]]:
        return [target for package in self._metadata.get("packages", []) for target in package["targets"]]

    def test(self, flags: list[str], filters: list[str], is_last_try: bool = True) -> int:
        options = [
            *flags,
            "--message-format=json",
            *["--no-fail-fast"] * (KEEP_GOING and "--no-fail-fast" not in self._own),
        ]
        command = [*self._own, *options, "--", *self._harness, *filters]
        programs: dict[str, str] = {}
        errors: dict[str, str] = {}
        sections: list[tuple[str, list[str]]] = []
        preamble = ""
        # One pipe, since only the order tells which target a result belongs to.
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={**os.environ, "CARGO_TERM_QUIET": "false"}
        ) as process:
            for data in process.stdout or ():
                line = re.sub(r"\x1b\[[\d;]*m", "", data.decode(errors="replace"))
                if line.startswith('{"reason":') and not sections:
                    _read_message(json.loads(line), programs, errors)
                    continue
                program = re.match(r" +Running .*?([\w-]+-[0-9a-f]{16})", line)
                if (program and program[1] in programs) or re.match(r" +Doc-tests ", line):
                    sections.append((programs[program[1]] if program else "", []))
                elif sections:
                    sections[-1][1].append(line)
                else:
                    preamble += line
                self._show(line, is_from_tests=bool(sections and sections[-1][1]))

        for top, lines in sections:
            self._report_target(top, "".join(lines))
        self.has_built = not errors
        if is_last_try:
            self._report_errors(errors, flags)
        is_our_choice = SELECTION is not None or KEEP_GOING
        return 0 if is_our_choice and is_last_try and _NOT_COVERED.search(preamble) else process.returncode

    def _show(self, line: str, is_from_tests: bool) -> None:
        is_progress = re.match(r"test .* \.\.\. (ok|ignored)| +(Compiling|Finished|Running|Doc-tests) ", line)
        if not (self._is_quiet and is_progress):
            stream = sys.stdout if is_from_tests and not line.startswith("error: ") else sys.stderr
            stream.buffer.write(line.encode())
            stream.buffer.flush()

    def _report_errors(self, errors: dict[str, str], flags: list[str]) -> None:
        """Cargo names the target with the error. Those that depend on it weren't built either."""
        if not errors:
            return
        files = {relative(top): error for top, error in errors.items()} if SELECTION is None else {}
        for target in self.list_targets():
            if (SELECTION is not None or KEEP_GOING) and {*flags} & _plan([target], flags).keys():
                error = errors.get(target["src_path"]) or next(iter(errors.values()))
                files.update(dict.fromkeys(_selected_files(target), error))
        for file in sorted(files.keys() - self._unloaded):
            self._unloaded.add(file)
            self.report.test(file or "cargo", file, "", "not_loaded", files[file])

    def _report_target(self, top: str, text: str) -> None:
        """`top` is the target's first source file, or empty for doctests."""
        has_ended = len(re.findall(r"^running \d+ tests?$", text, re.MULTILINE)) <= text.count("\ntest result: ")
        self.is_complete &= has_ended
        lists = re.findall(r"\nfailures:\n((?:    .*\n)+)\ntest result: ", text)
        failed = {line.strip() for names in lists for line in names.splitlines()}
        progress = re.sub(
            r"\n(?:failures|successes):\n[\s\S]*?\ntest result: .*(?=\n+(?:running|all doc|error|\Z))", "", text
        )
        # A test's own output can come between its name and its word.
        words = {found[1]: found[2] for found in _RESULT.finditer(progress) if found[2] or has_ended}
        for title in sorted(words, key=lambda title: re.sub(r"\d+(?=\)$)", lambda line: line[0].zfill(9), title)):
            status, failure = "skipped" if words[title] == "ignored" else "passed", ""
            if title in failed or words[title] == "FAILED":
                failure = _failure(title, text)
                is_unbuilt = re.match(r"error|Couldn't compile", failure) if failure else "Couldn't compile" in text
                status = "not_loaded" if is_unbuilt and not top else "failed"
            if top:
                file, name = _locate(Path(top), title)
                test_id = f"{relative(top)}::{title}"
            else:
                path, _, item = re.sub(r" ?\(line \d+\)$", "", title).partition(" -")
                file, name = relative(os.path.join(self._metadata.get("workspace_root", ""), path)), ""
                test_id = f"{file} -{item}".removesuffix(" -")
            if is_selected(file, name):
                self.report.test(test_id, file, name, status, failure)


def _read_message(message: dict[str, Any], programs: dict[str, str], errors: dict[str, str]) -> None:
    if message.get("executable"):
        programs[Path(message["executable"]).stem] = message["target"]["src_path"]
    elif message["reason"] == "compiler-message":
        text = message["message"]["rendered"] or ""
        sys.stderr.write(text)
        if message["message"]["level"] == "error":
            errors.setdefault(message["target"]["src_path"], "\n".join(text.splitlines()[:2]))


def _locate(top: Path, title: str) -> tuple[str, str]:
    """The file and the function of a test, by following its module path. Macros put a function's cases below it."""
    file, folder, parts = top, top.parent, title.split("::")
    for part in parts[:-1]:
        folder /= part
        if re.search(rf"\bmod\s+{re.escape(part)}\s*;", _source(file)):
            file = next((path for path in (folder.with_suffix(".rs"), folder / "mod.rs") if path.is_file()), file)
    functions = [part for part in parts if re.search(rf"\bfn\s+{re.escape(part)}\b", _source(file))]
    return relative(file), (functions or parts)[-1]


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _failure(title: str, text: str) -> str:
    block = re.search(rf"^---- {re.escape(title)} stdout ----\n([\s\S]*?)(?=^---- |^failures:$)", text, re.MULTILINE)
    output = block[1] if block else text.partition(f"thread '{title}'")[2]  # The latter with --nocapture.
    found = re.search(r"panicked at [\s\S]*|^(?:error|Error|note: test did not panic)[\s\S]*", output, re.MULTILINE)
    message = re.split(r"\n(?:note: run with|stack backtrace:|\n|test )", found[0] if found else output)[0]
    # A doctest panics in a temporary file.
    return re.sub(r"^panicked at \S*(?:rustdoctest|doctest_bundle)\S*", "panicked at the example:", message)
