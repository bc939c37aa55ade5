"""Probes that run in the project's own Python, 3.8 or newer, with nothing but the standard library.

Every Python that a check starts loads this module, so it imports the rest only once a runner is imported.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

PYTHON_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
FOLDER = os.path.dirname(PYTHON_FOLDER)
SWITCH = "TASKFLOW_PROBES"
FIRST_ENVIRONMENT = dict(os.environ)
try:
    first_folder = os.getcwd()
except OSError:
    first_folder = FOLDER


def is_armed() -> bool:
    """False in whatever a test starts."""
    return os.environ.get(SWITCH) == FOLDER


def install() -> None:
    with open(os.path.join(PYTHON_FOLDER, "hooks.txt"), encoding="utf-8") as file:
        finder = _Finder(dict(line.split() for line in file))
    sys.meta_path.insert(0, finder)
    if os.path.exists(os.path.join(FOLDER, "is-copy")):
        from .redirection import Redirection

        finder.redirect = Redirection().redirect
    for name in finder.probes.keys() & sys.modules.keys():
        finder.attach(sys.modules[name])


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> Any:
        # coverage.py doesn't measure code with such a name, so it stays out of the project's reports.
        return compile(self.get_data(self.path), "<taskflow>", "exec", dont_inherit=True)


class _Finder:
    """Lets the other finders find a module, then attaches its probe or leads it to the copy."""

    def __init__(self, probes: dict[str, str]) -> None:
        self.probes = {**probes, "subprocess": "children"}
        self.redirect: Callable[[ModuleSpec], ModuleSpec] | None = None
        self._searches: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith(f"{__name__}."):
            file = os.path.join(PYTHON_FOLDER, *name.split(".")) + ".py"
            return ModuleSpec(name, _Loader(name, file)) if os.path.exists(file) else None
        if not self.redirect and name not in self.probes:
            return None
        spec = self._ask_others(name, path, target)
        if spec and self.redirect:
            spec = self.redirect(spec)
        if spec and name in self.probes and isinstance(spec.loader, SourceFileLoader):
            execute = spec.loader.exec_module

            def execute_and_attach(module: ModuleType) -> None:
                execute(module)
                self.attach(module)

            spec.loader.exec_module = execute_and_attach
        return spec

    def attach(self, module: ModuleType) -> None:
        try:  # noqa: SIM105
            __import__(f"{__name__}.{self.probes[module.__name__]}", fromlist=["attach"]).attach(module)
        except Exception:  # noqa: BLE001
            pass  # A version that the probe doesn't know runs without it.

    def _ask_others(self, name: str, path: Any, target: Any) -> ModuleSpec | None:
        search = (sys.modules["_thread"].get_ident(), name)
        if search in self._searches:
            return None  # Another finder asks the others too.
        self._searches.add(search)
        try:
            others = [
                finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")
            ]
            return next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        finally:
            self._searches.discard(search)
