"""A plugin for pytest. With xdist, the workers select and the controller reports."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Generator
from typing import Any

from . import is_armed
from .report import KEEP_GOING, SELECTION, Report, is_selected, relative, withdraw_pytest_fallback

_NO_TESTS_COLLECTED = 5
_WORKER = "taskflow_probe"


def attach(module: Any) -> None:
    get_config = module.get_config
    # Marked here, since importing pytest while it imports itself would fail.
    module.hookimpl(hookwrapper=True)(_Reporter.pytest_load_initial_conftests)
    module.hookimpl(optionalhook=True)(_Reporter.pytest_configure_node)
    module.hookimpl(tryfirst=True)(_Selector.pytest_collection)

    def get_config_with_probe(*arguments: Any, **options: Any) -> Any:
        config = get_config(*arguments, **options)
        withdraw_pytest_fallback()
        if int(sys.modules["_pytest"].__version__.split(".")[0]) >= 6:
            config.pluginmanager.register(_Reporter(config) if is_armed() else _Worker())
        return config

    module.get_config = get_config_with_probe


class _Worker:
    def pytest_configure(self, config: Any) -> None:
        if getattr(config, "workerinput", {}).get(_WORKER):
            _apply_request(config)


class _Reporter:
    def __init__(self, config: Any) -> None:
        self._config = config
        self._is_complete = True
        self._outcomes: dict[str, tuple[str, str]] = {}
        self._unloaded: set[str] = set()

    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        self._report = Report()
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if type(error).__name__ == "ConftestImportFailure":
            cause: BaseException = getattr(error, "cause", None) or error.excinfo[1]
            file = relative(error.path)
            self._report.test(file, file, "", "not_loaded", traceback.format_exception_only(type(cause), cause)[-1])
        if error:
            self._report.end(not isinstance(error, SystemExit))
        else:
            self._config.add_cleanup(lambda: self._report.end(self._is_complete))

    def pytest_configure(self, config: Any) -> None:
        _apply_request(config)

    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_WORKER] = True

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and report.nodeid not in self._unloaded:
            self._unloaded.add(report.nodeid)  # Each worker reports it.
            test_id, file = self._identify(report.nodeid)
            lines = re.findall(r"^E {1,3}(.*)", report.longreprtext, re.MULTILINE)
            failure = "\n".join(lines[-4:]) or report.longreprtext
            self._report.test(test_id, file, "", *(("not_loaded", failure) if report.failed else ("skipped", "")))

    def pytest_runtest_logreport(self, report: Any) -> None:
        status, failure = self._outcomes.pop(report.nodeid, ("skipped", ""))
        is_subtest = hasattr(report, "context")
        if report.failed and not report.longreprtext.startswith(("[XPASS(strict)]", "Unexpected success")):
            status, failure = "failed", failure or _failure(report)
        elif report.when == "call" and report.passed and status != "failed" and not is_subtest:
            status = "skipped" if hasattr(report, "wasxfail") else "passed"
        if report.when in ("setup", "call"):
            self._outcomes[report.nodeid] = (status, failure)
        else:  # The teardown, or xdist's word that the worker crashed.
            self._is_complete &= report.when == "teardown"
            is_doctest = str(report.location[2]).startswith("[doctest]")
            self._report.test(
                *self._identify(report.nodeid), "" if is_doctest else _name(report.nodeid), status, failure
            )

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # pytest stops itself with Interrupted. Anything else, such as pytest.exit(), came from the tests.
        self._is_complete &= excinfo.typename == "Interrupted"

    def pytest_internalerror(self) -> None:
        self._is_complete = False

    def pytest_sessionfinish(self, session: Any) -> None:
        if SELECTION is not None and session.exitstatus == _NO_TESTS_COLLECTED:
            session.exitstatus = 0

    def _identify(self, node_id: str) -> tuple[str, str]:
        path, separator, rest = node_id.partition("::")
        file = relative(os.path.join(_top(self._config), path))
        return (file or path) + separator + rest, file


class _Selector:
    def pytest_collection(self, session: Any) -> None:
        """pytest never asks whether to ignore a file that the command line names."""
        paths = {argument: argument.partition("::")[0] for argument in session.config.args}
        session.config.args[:] = [
            argument for argument, path in paths.items() if not os.path.isfile(path) or is_selected(relative(path))
        ]

    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        def is_wanted(item: Any) -> bool:
            file = relative(os.path.join(_top(config), item.nodeid.partition("::")[0]))
            return is_selected(file, "" if hasattr(item, "dtest") else _name(item.nodeid))

        items[:] = filter(is_wanted, items)


class _FileSelector:
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        path = relative(collection_path)
        if path in ("", ".") or collection_path.name == "__init__.py":
            return None
        return None if any(f"{file}/".startswith(f"{path}/") for file in SELECTION or ()) else True


def _apply_request(config: Any) -> None:
    if KEEP_GOING:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
    if SELECTION is not None:
        config.pluginmanager.register(_Selector())
        if hasattr(sys.modules["pytest"], "version_tuple"):  # Both it and `collection_path` came with pytest 7.
            config.pluginmanager.register(_FileSelector())


def _top(config: Any) -> str:
    return str(getattr(config, "rootpath", None) or config.rootdir)


def _name(node_id: str) -> str:
    return node_id.partition("::")[2].partition("[")[0].rpartition("::")[2]


def _failure(report: Any) -> str:
    text: str = report.longreprtext
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        if example := re.search(r"(>>> .*)\n(?:\d+ .*\n)*((?:Expected|Differences|UNEXPECTED EXC)[\s\S]*)", text):
            return example[1] + "\n" + re.split(r"\nTraceback |\n\n.+:\d+: \w+$", example[2])[0]
        return "\n".join(re.findall(r"^E +(.*)", text, re.MULTILINE)) or text
    message: str = crash.message
    if message.startswith("assert "):
        message = f"AssertionError: {message}"
    source = re.search(r"^> +(.*)", text, re.MULTILINE)
    return f"{source[1]}\n{message}" if source and source[1] not in message else message
