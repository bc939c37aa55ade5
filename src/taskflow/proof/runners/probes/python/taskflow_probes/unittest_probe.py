"""Listens to the result of the outermost suite, so it also serves runners built on unittest, such as Django's."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from . import is_armed
from .report import KEEP_GOING, SELECTION, Report, is_selected, relative

_NO_TESTS_RAN = 5


def attach(unittest: Any) -> None:
    if is_armed():
        _Probe().patch(unittest)


class _Probe:
    def __init__(self) -> None:
        self._report: Report | None = None
        self._is_running = False
        self._has_run = False

    def patch(self, unittest: Any) -> None:
        main, call = unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__
        match_path, load = unittest.TestLoader._match_path, unittest.TestLoader.loadTestsFromName

        def main_with_report(*arguments: Any, **options: Any) -> None:
            with self._reporting():
                try:
                    main(*arguments, **options)
                except SystemExit as stop:
                    if SELECTION is None or stop.code != _NO_TESTS_RAN or self._is_running:
                        raise

        def call_with_listener(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
            if not self._is_outermost():
                return call(suite, result, *arguments, **options)
            with self._reporting():
                assert self._report
                _Listener(self._report, list(_select(suite))).listen(result)
                self._is_running = True
                try:
                    returned = call(suite, result, *arguments, **options)
                finally:
                    self._is_running = False
                self._has_run = True
                return returned

        def match_selected_path(loader: Any, path: str, full_path: str, pattern: str) -> bool:
            is_wanted = not self._is_outermost() or is_selected(relative(full_path))
            return is_wanted and match_path(loader, path, full_path, pattern)

        def load_or_fail(loader: Any, name: str, module: Any = None) -> Any:
            if not self._is_outermost():
                return load(loader, name, module)
            if module is None and (file := _module_file(name)) and not is_selected(file):
                return loader.suiteClass()
            try:
                return load(loader, name, module)
            except Exception:  # unittest itself goes on only after an ImportError.
                if not KEEP_GOING:
                    raise
                return unittest.loader._make_failed_import_test(name, loader.suiteClass)[0]

        unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__ = main_with_report, call_with_listener
        unittest.TestLoader._match_path, unittest.TestLoader.loadTestsFromName = match_selected_path, load_or_fail

    def _is_outermost(self) -> bool:
        return not self._is_running and (self._report is not None or is_armed())

    @contextmanager
    def _reporting(self) -> Generator[None]:
        if not is_armed():
            yield
            return
        self._report, self._has_run = Report(), False
        try:
            yield
        finally:
            self._report.end(self._has_run)
            self._report = None


class _Listener:
    def __init__(self, report: Report, tests: list[Any]) -> None:
        self._report = report
        # Before any test can change the working directory. The tests themselves must stay free to be collected.
        self._places = {test.id(): _place(test) for test in tests}
        self._outcomes: dict[str, tuple[str, str]] = {}

    def listen(self, result: Any) -> None:
        if KEEP_GOING:
            result.failfast = False
        for name in ("addSuccess", "addFailure", "addError", "addSkip", "addSubTest", "startTest", "stopTest"):
            if hasattr(result, name):
                setattr(result, name, self._listening(name, getattr(result, name)))

    def _listening(self, name: str, method: Any) -> Any:
        def listen(test: Any, *details: Any, **options: Any) -> Any:
            with suppress(Exception):
                self._note(name, test, details)
            return method(test, *details, **options)

        return listen

    def _note(self, event: str, test: Any, details: tuple[Any, ...]) -> None:
        key: str = test.id()
        if event == "startTest":
            if KEEP_GOING:  # For the tracing of blocks, as pytest sets PYTEST_CURRENT_TEST.
                os.environ["TASKFLOW_TEST"] = key
        elif fixture := re.fullmatch(r"(setUp|tearDown)(?:Class|Module) \((.*)\)", key):
            outcome = ("skipped", "") if event == "addSkip" else ("failed", _failure(details[0]))
            members = [member for member in self._places if member.startswith(f"{fixture[2]}.")]
            if fixture[1] == "setUp" and members:
                for member in members:
                    self._report.test(member, *self._places[member], *outcome)
            else:
                self._report.test(key, self._places[members[0]][0] if members else "", "", *outcome)
        elif event == "stopTest":
            os.environ.pop("TASKFLOW_TEST", None)
            status, failure = self._outcomes.pop(key, ("skipped", ""))
            file, name = self._places.get(key) or _place(test)
            if _stands_for_module(test):
                key, status = test._testMethodName, status.replace("failed", "not_loaded")
                failure = failure.strip().rpartition("\n")[2]
            self._report.test(key, file, name, status, failure)
        elif event == "addSuccess":
            self._outcomes.setdefault(key, ("passed", ""))
        elif event != "addSkip" and details[-1] is not None:
            row = f"\nin subtest {details[0].id()[len(key) :].strip()}" if event == "addSubTest" else ""
            self._outcomes.setdefault(key, ("failed", _failure(details[-1]) + row))


def _select(suite: Any) -> Iterator[Any]:
    """Take the other tests out of the suite, and yield those that stay."""
    kept: list[Any] = []
    for test in suite:
        if hasattr(test, "_tests"):
            yield from _select(test)
        elif hasattr(test, "id"):
            file, name = _place(test)
            if not (_stands_for_module(test) or is_selected(file, name)):
                continue
            yield test
        kept.append(test)
    if SELECTION is not None:
        suite._tests = kept


def _stands_for_module(test: Any) -> bool:
    return type(test).__module__ == "unittest.loader"


def _place(test: Any) -> tuple[str, str]:
    """The test's file and name."""
    if _stands_for_module(test):
        return _module_file(test._testMethodName), ""
    if hasattr(test, "_dt_test"):
        return relative(test._dt_test.filename or os.sep), ""
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return relative(file or os.sep), getattr(test, "_testMethodName", "")


def _module_file(name: str) -> str:
    paths = (os.path.join(folder, *name.split(".")) + ".py" for folder in sys.path)
    return next((relative(path) for path in paths if os.path.isfile(path)), "")


def _failure(error: Any) -> str:
    kind, value, stack = error
    message = "".join(traceback.format_exception_only(kind, value))
    if example := re.search(r"^Failed example:\n([\s\S]*?)(?:\n-{20}|\Z)", message, re.MULTILINE):
        return "AssertionError: " + re.sub(r"Traceback .*\n(?: {6}.*\n)*", "", example[1]).strip()
    lines = [frame.line for frame in traceback.extract_tb(stack) if frame.line and _is_source(frame.filename)]
    return "\n".join([*lines[:1], message.strip()])


def _is_source(path: str) -> bool:
    return bool(relative(path)) and "site-packages" not in path
