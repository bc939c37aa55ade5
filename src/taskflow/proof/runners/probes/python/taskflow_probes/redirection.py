"""Make a copy of a project import its own source, however the original is installed."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from importlib.util import spec_from_file_location

from .report import ORIGINAL, ROOT

_INSTALLED = {"site-packages", "dist-packages"}
_SOURCE_FOLDERS = ["src", "", "lib", "python"]


class Redirection:
    def __init__(self) -> None:
        sys.dont_write_bytecode = True
        self._original = ORIGINAL or ROOT
        # A whole Python may lie in the project, as conda's does.
        prefixes = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]
        self._kept = [ROOT, *(prefix for prefix in prefixes if prefix.startswith(self._original + os.sep))]
        sys.path[:] = [self._in_copy(entry) for entry in sys.path]
        self._sources: dict[str, list[str]] = {}
        for entry in sys.path:
            if os.path.basename(entry) in _INSTALLED:
                self._find_own_installs(entry)

    def redirect(self, spec: ModuleSpec) -> ModuleSpec:
        if spec.name == "pip._internal":
            _skip_outside_install()
        locations = list(spec.submodule_search_locations or [])
        if spec.name in self._sources and _INSTALLED & {*(spec.origin or "".join(locations[:1])).split(os.sep)}:
            own = PathFinder.find_spec(spec.name, self._sources[spec.name])
            if own and (own.origin or not spec.origin):
                if own.submodule_search_locations is not None:
                    # What the build has generated or compiled is only in the installed package.
                    own.submodule_search_locations = [*own.submodule_search_locations, *locations]
                return own
        if not spec.has_location or not spec.origin or (origin := self._in_copy(spec.origin)) == spec.origin:
            return spec
        if os.path.exists(origin):
            return spec_from_file_location(spec.name, origin) or spec
        if origin.endswith(tuple(EXTENSION_SUFFIXES)):
            return spec
        raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)

    def _in_copy(self, path: str) -> str:
        if not os.path.isabs(path) or _INSTALLED & {*path.split(os.sep)}:
            return path
        real = os.path.realpath(path)
        if _is_in(real, self._original) and not any(_is_in(real, kept) for kept in self._kept):
            return ROOT + real[len(self._original) :]
        return path

    def _find_own_installs(self, packages: str) -> None:
        """Installers note in direct_url.json the folder or the archive that they were given (PEP 610)."""
        for name in os.listdir(packages) if os.path.isdir(packages) else []:
            if name.endswith(".dist-info"):
                with suppress(OSError, ValueError, KeyError):
                    with open(os.path.join(packages, name, "direct_url.json"), encoding="utf-8") as file:
                        source = self._in_copy(_path_of(json.load(file)["url"]))
                    if not _is_in(source, ROOT):
                        continue
                    # An archive, as tox builds one, lies somewhere below its project.
                    while source != ROOT and not _is_project(source):
                        source = os.path.dirname(source)
                    with open(os.path.join(packages, name, "RECORD"), encoding="utf-8") as file:
                        modules = {line.split(",")[0].split("/")[0].split(".")[0] for line in file}
                    for module in modules:
                        self._sources[module] = [os.path.join(source, folder) for folder in _SOURCE_FOLDERS]


def _skip_outside_install() -> None:
    """Such an environment is the user's, and would be left pointing at the copy."""
    arguments = {argument.split("=")[0] for argument in sys.argv[1:]}
    if arguments & {"install", "uninstall"} and not arguments & {"--target", "-t", "--prefix"}:
        import tempfile

        prefix = os.path.realpath(sys.prefix)
        if not _is_in(prefix, ROOT) and not _is_in(prefix, os.path.realpath(tempfile.gettempdir())):
            sys.exit(0)


def _path_of(url: str) -> str:
    if not url.startswith("file://"):
        raise ValueError(url)
    from urllib.parse import unquote, urlsplit

    path = unquote(urlsplit(url).path)
    return os.path.realpath(path.lstrip("/") if os.name == "nt" else path)


def _is_project(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in ("pyproject.toml", "setup.py"))


def _is_in(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)
