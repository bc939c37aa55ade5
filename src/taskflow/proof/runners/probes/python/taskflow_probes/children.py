"""Keep the probes in a child that gets an environment of its own, as tox and nox give their commands."""

from __future__ import annotations

import functools
import os

from . import FOLDER, PYTHON_FOLDER, SWITCH, TYPE_CHECKING, is_armed

if TYPE_CHECKING:
    from typing import Any


def attach(subprocess: Any) -> None:
    start = subprocess.Popen.__init__
    is_copy = os.path.exists(os.path.join(FOLDER, "is-copy"))

    @functools.wraps(start)
    def start_with_probes(self: Any, *arguments: Any, **options: Any) -> None:
        given: dict[str, str] | None = options.get("env")
        # A nested proof has probes of its own.
        if given is not None and (is_armed() or is_copy) and given.get(SWITCH, FOLDER) == FOLDER:
            environment = options["env"] = dict(given)
            path = os.fsdecode(environment.get("PYTHONPATH", ""))
            if path.split(os.pathsep)[0] != PYTHON_FOLDER:
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, [PYTHON_FOLDER, path]))
            if is_armed():
                environment[SWITCH] = FOLDER
        start(self, *arguments, **options)

    subprocess.Popen.__init__ = start_with_probes
