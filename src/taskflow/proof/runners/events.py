"""What the probes write: a file of JSON lines for each start of a runner.

{"event": "began", "arguments": [...], "folder": "/...", "environment": {...}}
{"event": "test", "id": "...", "file": "...", "name": "...", "status": "failed", "failure": "..."}
{"event": "ended"}

A process that only tells that it left early writes a bare "began".
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from taskflow.proof.results import Invocation, Status, TestResult
from taskflow.proof.runners.injection import without_probes

# Shells, make and Python set these for themselves.
_INCIDENTAL = {"_", "PWD", "OLDPWD", "SHLVL", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "LC_CTYPE"}


@dataclass
class Run:
    invocation: Invocation | None = None
    tests: list[TestResult] = field(default_factory=list[TestResult])
    has_ended: bool = False


def read(folder: Path, root: Path, environment: Mapping[str, str]) -> list[Run]:
    """In the order in which they began. `environment` is the one that the check was given."""
    runs: list[Run] = []
    for path in sorted(folder.glob("*.jsonl")):
        runs.append(run := Run())
        for line in path.read_bytes().splitlines():
            try:
                event = json.loads(line)
            except ValueError:
                break  # The runner was killed as it wrote.
            if event["event"] == "began":
                run.invocation = _invocation(event, root, environment) if "arguments" in event else None
            elif event["event"] == "test":
                status = Status(event["status"])
                run.tests.append(TestResult(event["id"], event["file"], event["name"], status, event["failure"]))
            else:
                run.has_ended = True
    return runs


def _invocation(event: dict[str, Any], root: Path, given: Mapping[str, str]) -> Invocation:
    folder = Path(event["folder"]).resolve()
    place = folder.relative_to(root) if folder.is_relative_to(root) else folder
    changed = {
        name: value
        for name, value in without_probes(event["environment"]).items()
        if name not in _INCIDENTAL and value != given.get(name, "")
    }
    return Invocation(event["arguments"], place.as_posix() if place.parts else "", changed)
