"""JUnit XML: the reports that a check names, and those of Maven and Gradle."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from taskflow.model.config import Check
from taskflow.proof.results import Status, TestResult

_BUILD_FILES = ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]
_USUAL_PLACES = ["target/surefire-reports", "target/failsafe-reports", "build/test-results/*"]
_NOT_MODULES = {"src", "target", "build", "node_modules"}
_MAX_MODULE_DEPTH = 4
_SOURCE_FOLDERS = ["", "src/test/java", "src/test/kotlin", "src/test/groovy", "src/test/scala", "tests", "test"]
_SUFFIXES = [".py", ".java", ".kt", ".groovy", ".scala", ".php", ".rb", ".cs"]


class Reports:
    """Made before the run, so that it can tell the run's reports from older ones."""

    def __init__(self, check: Check, root: Path) -> None:
        self._pattern = check.junit
        self._root = root
        self._folder = root / check.cwd
        self._modules = list(_modules(self._folder))
        self._places: dict[tuple[str, Path], tuple[str, list[str]]] = {}
        self._before = self._find()

    def delete(self) -> None:
        """So that a build tool doesn't find its tests up to date. The pattern may match other files too."""
        for path in self._before:
            if path.resolve().is_relative_to(self._root) and _load(path) is not None:
                path.unlink(missing_ok=True)

    def has_stale(self) -> bool:
        return any(self._before.get(path) == stamp and _load(path) is not None for path, stamp in self._find().items())

    def read_fresh(self, known: list[TestResult]) -> list[list[TestResult]]:
        """The tests of each new report, unless it repeats what a probe has reported."""
        fresh = [self.parse(path) for path, stamp in self._find().items() if self._before.get(path) != stamp]
        files = {test.file for test in known if test.file}
        titles = {_last_word(title) for test in known for title in (test.id, test.name)}
        return [
            tests
            for tests in fresh
            if not any(test.file in files if test.file else _last_word(test.id) in titles for test in tests)
        ]

    def parse(self, path: Path) -> list[TestResult]:
        if (top := _load(path)) is None:
            return []
        module = max((module for module in self._modules if path.is_relative_to(module)), default=self._folder)
        return [self._result(case, suite, module) for suite in top.iter() for case in suite.findall("testcase")]

    def _find(self) -> dict[Path, tuple[int, int, int]]:
        paths = [
            path for module in self._modules for place in _USUAL_PLACES for path in module.glob(f"{place}/TEST-*.xml")
        ]
        if self._pattern:
            for name in {self._pattern, *glob.glob(self._pattern, root_dir=self._folder, recursive=True)}:
                path = self._folder / name
                paths += path.rglob("*.xml") if path.is_dir() else [path]
        stamps: dict[Path, tuple[int, int, int]] = {}
        for path in sorted(paths):
            with suppress(OSError):
                status = path.stat()
                stamps[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
        return stamps

    def _result(self, case: ElementTree.Element, suite: ElementTree.Element, module: Path) -> TestResult:
        title, owner = case.get("name", ""), case.get("classname", "")
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        if problem is not None and problem.get("message") == "collection failure":  # pytest's words.
            file = self._locate(title, module)[0]
            lines = re.findall(r"^E +(.*)", problem.text or "", re.MULTILINE)
            return TestResult(file or title, file, "", Status.NOT_LOADED, "\n".join(lines))

        file, classes = self._locate(owner, module)
        if file.endswith(".py"):
            test_id = "::".join([file, *classes, title])
        else:
            test_id = f"{owner or suite.get('name', '')}::{title}".removeprefix("::")
        if given := case.get("file") or suite.get("file"):
            file = self._relative(module / given) or self._relative(self._root / given) or file
        name = re.sub(r"^(\w+)[(\[].*", r"\1", title, flags=re.DOTALL)
        if problem is not None:
            return TestResult(test_id, file, name, Status.FAILED, _failure(problem))
        is_skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
        return TestResult(test_id, file, name, Status.SKIPPED if is_skipped else Status.PASSED)

    def _locate(self, owner: str, module: Path) -> tuple[str, list[str]]:
        """The file that a class name stands for, and the classes inside that file."""
        if (owner, module) not in self._places:
            parts = re.split(r"[.$\\]", owner)
            guesses = [(module / owner, list[str]())] + [
                (base / folder / ("/".join(parts[:length]) + suffix), parts[length:])
                for length in range(len(parts), 0, -1)
                for base in dict.fromkeys([module, self._root])
                for folder in _SOURCE_FOLDERS
                for suffix in _SUFFIXES
            ]
            found = ((file, inner) for path, inner in guesses if (file := self._relative(path)))
            self._places[owner, module] = next(found, ("", list[str]()))
        return self._places[owner, module]

    def _relative(self, path: Path) -> str:
        path = Path(os.path.normpath(path))
        is_in_project = path.is_relative_to(self._root) and os.path.isfile(path)
        return path.relative_to(self._root).as_posix() if is_in_project else ""


def _modules(folder: Path) -> Iterator[Path]:
    """Nothing is searched unless the top has a build file. Gradle's modules need none of their own."""
    if any((folder / name).exists() for name in _BUILD_FILES):
        for parent, names, files in os.walk(folder):
            if {*_BUILD_FILES, "src"} & {*names, *files}:
                yield Path(parent)
            is_deep = len(Path(parent).relative_to(folder).parts) >= _MAX_MODULE_DEPTH
            names[:] = [] if is_deep else [name for name in names if name not in _NOT_MODULES and name[0] != "."]


def _load(path: Path) -> ElementTree.Element | None:
    with suppress(OSError, ValueError, LookupError, ElementTree.ParseError):
        if (top := ElementTree.parse(path).getroot()).tag in ("testsuite", "testsuites"):
            return top
    return None


def _failure(problem: ElementTree.Element) -> str:
    kind, message = problem.get("type", ""), problem.get("message") or (problem.text or "").strip()
    if not kind and message.startswith("assert "):
        kind = "AssertionError"
    return message if kind in message else f"{kind}: {message}".removesuffix(": ")


def _last_word(title: str) -> str:
    return re.split(r"\W+", re.sub(r"\W+$", "", title))[-1]
