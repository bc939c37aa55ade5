"""How the probes get into the runners that a command starts."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from taskflow.model.config import Check

ADAPTERS = {
    # The module whose import starts the probe, in probes/python/taskflow_probes.
    "python": {"_pytest.config": "pytest_probe", "unittest": "unittest_probe"},
    # A pattern for `script PATH` or `require NAME` that starts the probe, in probes/node. The first match wins. A
    # package that is loaded by `import` arrives as its full path.
    "node": {
        r"^require (jest-config|@jest/core)$": "jest.cjs",
        r"^require (.*[/\\])?mocha(\.c?js)?$": "mocha.cjs",
        r"^script .*[/\\]vitest(\.mjs)?$": "vitest.cjs",
        r"^script ": "node-test.cjs",
    },
    # The program whose `test` command the probe wraps, in probes/python/taskflow_probes.
    "programs": {"go": "go_probe", "cargo": "cargo_probe"},
}

FOLDER_NAME = "taskflow-probes"
PYTEST_REPORT = "pytest.xml"
_SWITCH = "TASKFLOW_PROBES"
"""Probes report only where this names their folder. A runner takes it away from what its tests start."""

_ADDITIONS = {
    "PATH": rf"[^{os.pathsep}]*{FOLDER_NAME}[/\\]bin(?:{os.pathsep}|$)",
    "PYTHONPATH": rf"[^{os.pathsep}]*{FOLDER_NAME}[/\\]python(?:{os.pathsep}|$)",
    "NODE_OPTIONS": rf'--require "[^"]*{FOLDER_NAME}[^"]*" ?',
    "PYTEST_ADDOPTS": rf'"--junitxml=[^"]*{FOLDER_NAME}[^"]*" ?',
    "TOX_OVERRIDE": rf"testenv\.pass_env\+={_SWITCH}[^;]*;?",
    _SWITCH: ".+",
}
_PYTEST_SETTINGS = [
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
]

# A shim leaves PATH before it hands over, or a version manager that searches PATH would start it again.
_SHIM = """#!/bin/sh
shims={shims} rest=$PATH: PATH=
while [ -n "$rest" ]; do
    [ "${{rest%%:*}}" = "$shims" ] || PATH=$PATH:${{rest%%:*}}
    rest=${{rest#*:}}
done
PATH=${{PATH#:}}
{step}
exec {program} "$@"
"""

_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\."""
_WORD = rf"""(?:{_QUOTED}|[^\s;&|()'"\\])"""
_STEP = re.compile(rf"""(?:{_QUOTED}|[^;&|()\n'"\\])+""", re.DOTALL)
_LEAD = rf"\s*(?:(?:env|export|exec|time|then|do|else|if|\{{|\w+={_WORD}*)\s+)*?"


def install(probes: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Prepare a copy of the probes, and return the variables that lead to it."""

    def before(name: str, addition: str, separator: str) -> str:
        return separator.join(filter(None, [addition, environment.get(name)]))

    hooks = "".join(f"{module} {probe}\n" for module, probe in ADAPTERS["python"].items())
    (probes / "python" / "hooks.txt").write_text(hooks, encoding="utf-8")
    preload = f"--require {json.dumps(str(probes / 'node' / 'preload.cjs'), ensure_ascii=False)}"
    # tox must go on dropping the variables that the user has set.
    passed = [name for name in (_SWITCH, "PYTHONPATH", "PYTEST_ADDOPTS") if not environment.get(name)]
    variables = {
        _SWITCH: str(probes),
        "PYTHONPATH": before("PYTHONPATH", str(probes / "python"), os.pathsep),
        "NODE_OPTIONS": before("NODE_OPTIONS", preload, " "),
        "TOX_OVERRIDE": before("TOX_OVERRIDE", f"testenv.pass_env+={','.join(passed)}", ";"),
    }
    if sys.platform == "win32":
        return variables

    steps = {
        program: f'case $1:$2 in test:* | [+-]*:test | -C:*) exec {_wrapper(probes, program)} {program} "$@" ;; esac'
        for program in ADAPTERS["programs"]
    }
    # Scripts often set NODE_OPTIONS anew, as for Jest's ES modules.
    steps["node"] = (
        f"case $NODE_OPTIONS in *{FOLDER_NAME}*) ;; "
        f'*) [ -z "${_SWITCH}" ] || export NODE_OPTIONS={shlex.quote(preload)}" $NODE_OPTIONS" ;; esac'
    )
    shims = probes / "bin"
    shims.mkdir()
    path = environment.get("PATH", os.defpath)
    for program, step in steps.items():
        if shutil.which(program, path=path):
            script = _SHIM.format(shims=shlex.quote(str(shims)), step=step, program=program)
            (shims / program).write_text(script, encoding="utf-8")
            (shims / program).chmod(0o700)
    return variables | {"PATH": f"{shims}{os.pathsep}{path}"}


def pytest_fallback(probes: Path, environment: Mapping[str, str], check: Check, root: Path) -> dict[str, str]:
    """Ask for a report, in case a script resets PYTHONPATH. The probe withdraws this wherever it does get in."""
    options = environment.get("PYTEST_ADDOPTS", "")
    texts = [options, check.run]
    for folder in {root, root / check.cwd}:
        for name in (*_PYTEST_SETTINGS, "Makefile"):
            with suppress(OSError):
                texts.append((folder / name).read_text(encoding="utf-8", errors="replace"))
    if check.junit or any(re.search("junit-?xml", text) for text in texts):
        return {}  # pytest writes only one report, and that is the project's.
    return {"PYTEST_ADDOPTS": f'"--junitxml={(probes / PYTEST_REPORT).as_posix()}" {options}'.rstrip()}


def without_probes(environment: Mapping[str, str]) -> dict[str, str]:
    """Also without those of a proof that this process runs inside."""
    return {
        name: re.sub(_ADDITIONS[name], "", value) if name in _ADDITIONS else value
        for name, value in environment.items()
    }


def rewrite(command: str, probes: Path) -> str:
    """Keep the probes in where the command itself would pass them by: `PYTHONPATH=src pytest`, `/opt/go test`."""
    if sys.platform == "win32":
        return command

    def rewrite_step(match: re.Match[str]) -> str:
        step = match[0]
        if found := re.match(rf"{_LEAD}PYTHONPATH=(?=({_WORD}*))", step):
            separator = ":" if found[1].strip("'\"") else ""
            step = f"{found[0]}{shlex.quote(str(probes / 'python'))}{separator}{step[found.end() :]}"
        for program in ADAPTERS["programs"]:
            path = rf"""(?:{_WORD}*/{program}|'[^']*/{program}'|"[^"]*/{program}")"""
            if found := re.match(rf"{_LEAD}(?=(?!\w+=){path}\s+(?:[+-]\S+\s+|-C\s+\S+\s+)*test(?:\s|$))", step):
                step = f"{found[0]}{_wrapper(probes, program)} {step[found.end() :]}"
        return step

    return _STEP.sub(rewrite_step, command)


def _wrapper(probes: Path, program: str) -> str:
    script = probes / "python" / "wrap-program.py"
    return shlex.join([sys.executable, "-E", "-S", str(script), ADAPTERS["programs"][program]])
