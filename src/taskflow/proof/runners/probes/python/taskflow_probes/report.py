"""What taskflow asks of a run, and the file that answers it."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from contextlib import suppress

from . import FIRST_ENVIRONMENT, FOLDER, SWITCH, TYPE_CHECKING, first_folder

if TYPE_CHECKING:
    from typing import Any

with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as _file:
    _request = json.load(_file)

ROOT: str = _request["root"]
ORIGINAL: str | None = _request["original"]
SELECTION: dict[str, list[str]] | None = _request["selection"]
KEEP_GOING: bool = _request["keep_going"]


def relative(path: Any) -> str:
    """From the project's top. Empty for a path outside it."""
    for full in (os.path.abspath(path), os.path.realpath(path)):
        if (full + os.sep).startswith(ROOT + os.sep):
            return full[len(ROOT) + 1 :].replace(os.sep, "/") or "."
    return ""


def is_selected(file: str, name: str | None = None) -> bool:
    if SELECTION is None:
        return True
    return file in SELECTION and (name is None or not SELECTION[file] or name in SELECTION[file])


def withdraw_pytest_fallback() -> None:
    options = re.sub(r'"--junitxml=[^"]*taskflow-probes[^"]*" ?', "", os.environ.pop("PYTEST_ADDOPTS", ""))
    if options:
        os.environ["PYTEST_ADDOPTS"] = options


class Report:
    """One start of a runner. Until it ends, no other runner in this process or below it reports."""

    def __init__(self, arguments: list[str] | None = None) -> None:
        del os.environ[SWITCH]
        withdraw_pytest_fallback()
        path = os.path.join(FOLDER, "events", f"{time.time_ns()}-{os.getpid()}.jsonl")
        # Opened now, and bound now, since tests replace `open` and even the file system.
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._write, self._encode = os.write, json.JSONEncoder().encode
        arguments = arguments or [os.path.normpath(sys.executable), *_python_arguments()[1:]]
        self._add(event="began", arguments=arguments, folder=first_folder, environment=FIRST_ENVIRONMENT)

    def test(self, test_id: str, file: str, name: str, status: str, failure: str = "") -> None:
        self._add(event="test", id=test_id, file=file, name=name, status=status, failure=failure)

    def end(self, is_complete: bool = True) -> None:
        if is_complete:
            self._add(event="ended")
        with suppress(OSError):
            os.close(self._descriptor)
        os.environ[SWITCH] = FOLDER

    def _add(self, **event: Any) -> None:
        with suppress(OSError):
            self._write(self._descriptor, self._encode(event).encode() + b"\n")


def _python_arguments() -> list[str]:
    if hasattr(sys, "orig_argv"):
        return sys.orig_argv
    try:
        import ctypes

        count, values = ctypes.c_int(), ctypes.POINTER(ctypes.c_wchar_p)()
        ctypes.pythonapi.Py_GetArgcArgv(ctypes.byref(count), ctypes.byref(values))
        return values[: count.value]
    except (ImportError, AttributeError):
        return [sys.executable, *sys.argv]
