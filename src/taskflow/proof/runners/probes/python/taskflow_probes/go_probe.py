"""Wraps `go test`: asks for JSON, and prints what the command would have printed. Runs in taskflow's Python."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from .report import KEEP_GOING, ORIGINAL, SELECTION, Report, is_selected, relative

# From `go help build` and `go help testflag`.
_TAKES_VALUE = re.compile(
    "C|p|o|exec|vet|tags|mod|modfile|overlay|pgo|pkgdir|toolexec|buildmode|compiler|installsuffix"
    "|(asm|gc|gccgo|ld)flags"
    "|run|skip|count|cpu|list|parallel|shuffle|timeout|outputdir|trace|bench|benchtime|fuzz|fuzztime|fuzzminimizetime"
    "|covermode|coverpkg|(cover|block|cpu|mem|mutex)profile|(block|mem)profilerate|mutexprofilefraction"
)
_IS_SWITCH = re.compile(
    "[acnvx]|race|msan|asan|cover|work|json|short|failfast|fullpath|benchmem|trimpath|buildvcs|linkshared|modcacherw"
    "|artifacts"
)
_FRAME = re.compile(r"\s*(=== [A-Z]+ |--- (PASS|FAIL|SKIP): )")
_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def run(command: list[str]) -> int | None:
    """The exit status, or None for a command that runs no tests."""
    line = _CommandLine(command)
    if not line.head or line.values.keys() & {"c", "n", "h", "help", "list", "fuzz"}:
        return None
    packages = _list_packages(line)
    report = Report(command)
    options = ["-count=1", "-vet=off"] * bool(ORIGINAL) + ["-failfast=false"] * KEEP_GOING
    patterns = line.patterns
    if SELECTION is not None:
        packages = {path: package for path, package in packages.items() if package.wanted}
        top, slash, below = line.values.get("run", "").partition("/")
        names = sorted({name for package in packages.values() for name in package.wanted})
        with suppress(re.error):
            names = [name for name in names if re.search(top, name)]
        if not names:
            report.end()
            return 0
        options.append(f"-run=^({'|'.join(names)})${slash}{below}")
        patterns = patterns if "command-line-arguments" in packages else list(packages)

    status = _test(line, options, patterns, packages, report)
    for path, package in list(packages.items()):
        count = 0
        while KEEP_GOING and package.has_crashed and count < (count := len(package.finished)):
            finished = ("/".join(f"^{re.escape(part)}$" for part in name.split("/")) for name in package.finished)
            skip = "|".join(filter(None, [line.values.get("skip"), *finished]))
            _test(line, [*options, f"-skip={skip}"], patterns if len(packages) == 1 else [path], packages, report)
    report.end(not any(package.has_crashed for package in packages.values()))
    return status


class _CommandLine:
    def __init__(self, command: list[str]) -> None:
        self.head: list[str] = []
        self.flags: list[str] = []
        self.patterns: list[str] = []
        self.for_binary: list[str] = []
        self.values: dict[str, str] = {}
        for flag in os.environ.get("GOFLAGS", "").split():
            name, _, value = flag.lstrip("-").partition("=")
            self.values[name] = value
        rest = command[1:]
        while rest:
            word = rest.pop(0)
            name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
            if not word.startswith("-"):
                if self.head:
                    self.patterns.append(word)
                elif word == "test":
                    self.head = [command[0], "test"]
                else:
                    return
            elif _TAKES_VALUE.fullmatch(name) or _IS_SWITCH.fullmatch(name) or name in ("h", "help"):
                if not equals and _TAKES_VALUE.fullmatch(name) and rest:
                    equals, value = "=", rest.pop(0)
                self.values[name] = value
                self.flags += [] if name == "C" else [f"-{name}{equals}{value}"]
            else:  # -args, or a flag of the tests' own, after which Go takes no packages.
                self.for_binary, rest = [word, *rest], []

    def is_on(self, name: str) -> bool:
        return self.values.get(name, "false") != "false"


class _Package:
    def __init__(self, folder: str) -> None:
        self.folder = relative(folder)
        self.files: dict[str, str] = {}
        self.wanted: set[str] = set()
        self.finished: list[str] = []
        """What a run after a crash can skip."""
        self.has_crashed = False
        self._seen: set[str] = set()
        for path in sorted(Path(folder).glob("*_test.go")) if folder else []:
            file, source = relative(path), path.read_text(encoding="utf-8", errors="replace")
            names = re.findall(r"^func\s+((?:Test|Example|Fuzz)\w*)\s*\(", source, re.MULTILINE)
            self.files.update(dict.fromkeys(names, file))
            # A suite's methods run only through the function that starts the suite.
            methods = re.findall(r"^func\s*\(.*?\)\s*(Test\w*)", source, re.MULTILINE)
            has_method = any(is_selected(file, method) for method in methods)
            self.wanted.update(name for name in names if has_method or is_selected(file, name))

    def report(self, report: Report, events: list[dict[str, Any]], build_output: str) -> None:
        outputs, statuses = _by_test(events)
        everything = "".join(event.get("Output", "") for event in events)
        is_unloaded = events[-1]["Action"] == "fail" and not statuses
        has_ended = re.search(r"^(PASS|FAIL)$|\[no test files\]|^\t.*coverage: ", everything, re.MULTILINE)
        self.has_crashed = not has_ended and not is_unloaded
        crash = re.search(r"^(?:panic|fatal error): .*?(?= \[recovered|$)", everything, re.MULTILINE)
        if is_unloaded and not self._seen:
            errors = [line for line in (build_output or everything).splitlines() if not line.startswith(("#", "FAIL"))]
            for file in sorted({self.files[name] for name in self.wanted}) or [""]:
                report.test(file or self.folder, file, "", "not_loaded", crash[0] if crash else "".join(errors[:1]))
        # A test that panics is marked as failed. After any other crash, all that were running are suspects.
        origin = _panicking_test(events) or next((name for name in statuses if crash and crash[0] in outputs[name]), "")
        has_suspects = events[-1]["Action"] == "fail" and statuses.get(origin) != "failed"
        statuses = {
            name: status or "failed"
            for name, status in statuses.items()
            if status or (has_suspects and outputs[name].count("=== PAUSE") == outputs[name].count("=== CONT"))
        }
        failed = [name for name, status in statuses.items() if status == "failed"]
        parents = {name[: slash.start()] for name in failed for slash in re.finditer("/", name)}
        culprits = [name for name in failed if f"{name}/".startswith(f"{origin}/") and name not in parents][-1:]
        for name, status in statuses.items():
            function = name.partition("/")[0]
            if name in self._seen or (SELECTION is not None and function not in self.wanted):
                continue
            self._seen.add(name)
            if name in parents:
                continue
            self.finished.append(name)
            failure = _failure(outputs[name]) if name in failed else ""
            if crash and name in culprits:
                failure = f"{crash[0]}\n{failure}"
            file = self.files.get(function, "")
            report.test(f"{file or self.folder}::{name}", file, function, status, failure)


def _list_packages(line: _CommandLine) -> dict[str, _Package]:
    flags = [f"-{name}={line.values[name]}" for name in ("tags", "mod", "modfile") if name in line.values]
    command = [line.head[0], "list", "-e", "-json=false", "-f", "{{.ImportPath}}\t{{.Dir}}", *flags, *line.patterns]
    listed = subprocess.run(command, cwd=line.values.get("C"), capture_output=True, encoding="utf-8").stdout
    return {path: _Package(folder) for path, _, folder in (row.partition("\t") for row in listed.splitlines())}


def _test(
    line: _CommandLine, options: list[str], patterns: list[str], packages: dict[str, _Package], report: Report
) -> int:
    command = [*line.head, *line.flags, *options, "-json", *patterns, *line.for_binary]
    events: dict[str, list[dict[str, Any]]] = defaultdict(list)
    builds: dict[str, str] = defaultdict(str)
    is_json, is_verbose = line.is_on("json"), line.is_on("v") or line.is_on("bench")
    with subprocess.Popen(command, cwd=line.values.get("C"), stdout=subprocess.PIPE) as process:
        for data in process.stdout or ():
            text = data.decode(errors="replace")
            try:
                event = json.loads(text)
                action, path = event["Action"], event.get("Package", "")
            except (ValueError, KeyError, TypeError):
                _write(text)
                continue
            output = event.get("Output", "")
            if is_json:
                _write(text)
            elif action == "build-output":
                sys.stderr.write(output)
            elif is_verbose:
                _write(output)
            if action == "build-output":
                builds[event["ImportPath"]] += output
            events[path].append(event)
            if any(last.get("Output", "").startswith(f"ok  \t{path}\t") for last in events[path][-2:]):
                event.pop("Test", None)  # Go credits the package's pass to a test that left with status 0.
            if path and action in _STATUSES and "Test" not in event:
                if not is_json and not is_verbose:
                    _write(_plain_output(events[path], is_local=not line.patterns))
                package = packages.setdefault(path, _Package(""))
                package.report(report, events.pop(path), builds[event.get("FailedBuild", "")])
    if process.returncode and line.patterns and not is_json:
        _write("FAIL\n")
    return process.returncode


def _by_test(events: list[dict[str, Any]]) -> tuple[dict[str, str], dict[str, str]]:
    """Each test's output and status. A test that never ended has an empty status."""
    outputs: dict[str, str] = defaultdict(str)
    statuses: dict[str, str] = {}
    for event in events:
        name = event.get("Test", "")
        outputs[name] += event.get("Output", "")
        if name and not name.startswith("Benchmark") and statuses.get(name) != "failed":
            statuses[name] = _STATUSES.get(event["Action"], statuses.get(name, ""))
    return outputs, statuses


def _panicking_test(events: list[dict[str, Any]]) -> str:
    """The test function that Go marked as failed for a panic, or "" if it caught none.

    The panic's own event can't tell: it bears the name of whichever parallel test spoke last.
    """
    text = "".join(event.get("Output", "") for event in events)
    before, *rest = re.split(r"^panic: ", text, maxsplit=1, flags=re.MULTILINE)
    stack = "".join(rest)
    if "testing.tRunner.func1" not in stack:
        return ""
    failed = re.findall(r"^\s*--- FAIL: ([^/ ]+)", before, re.MULTILINE)
    in_stack = [name for name in failed if re.search(rf"\.{re.escape(name)}\b", stack)]
    return (in_stack or failed or [""])[-1]


def _plain_output(events: list[dict[str, Any]], is_local: bool) -> str:
    outputs, statuses = _by_test(events)
    if events[-1]["Action"] != "fail" and not is_local:
        return "".join(outputs[""].splitlines(keepends=True)[-1:])
    shown: list[str] = []
    for name in (name for name, status in statuses.items() if status in ("failed", "")):
        lines = [line for line in outputs[name].splitlines(keepends=True) if not line.startswith("=== ")]
        lines.sort(key=lambda line: not _FRAME.match(line))
        shown += ["    " * name.count("/") + line for line in lines]
    return "".join(shown) + outputs[""]


def _failure(output: str) -> str:
    """What the test logged, which Go indents, and not what it printed. An example has only its got and want."""
    lines = re.split(r"^(?:panic|fatal error): ", output, flags=re.MULTILINE)[0].splitlines()
    lines = [line for line in lines if not _FRAME.match(line) and not re.match(r"\s+(Error Trace|Test):", line)]
    if "got:" not in lines:
        lines = [line for line in lines if line.startswith("    ")]
    return "\n".join(" ".join(line.split()) for line in lines)


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
