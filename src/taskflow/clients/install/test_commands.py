"""Recognising a project's test commands. Files are only read, and no text of theirs becomes part of the command."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from taskflow.clients.install import changes
from taskflow.model.errors import BrokenFile

_Sign = tuple[str, str]
"""A file, and what it must hold."""


def _any(*names: str, holding: str = "") -> list[_Sign]:
    return [(name, holding) for name in names]


_PYTEST, _DJANGO, _TOX = "pytest -q", "python manage.py test", "tox"
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
_PYTHON_LISTS = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "requirements.txt", "requirements-dev.txt")
_PYTEST_FOLDERS = ("", "test/**/", "tests/**/", "*/tests/", "src/*/tests/")
# In each table, the first entry with a sign in the project applies.
_PYTHON = {
    _PYTEST: _any(*_PYTEST_FILES) + _any(*_PYTHON_LISTS, "tox.ini", holding=r"\bpytest\b"),
    _DJANGO: _any("manage.py", holding="DJANGO_SETTINGS_MODULE"),
    _TOX: _any("tox.toml") + _any("tox.ini", holding=r"^\[(tox]|testenv)"),
}
_ENVIRONMENTS = {
    "uv run ": _any("uv.lock"),
    "poetry run ": _any("poetry.lock") + _any("pyproject.toml", holding=r"^\[tool\.poetry\b"),
    "pdm run ": _any("pdm.lock"),
    "pipenv run ": _any("Pipfile"),
    **{f"{venv}/bin/": _any(f"{venv}/pyvenv.cfg", f"{venv}/bin/pytest") for venv in (".venv", "venv")},
}
_JAVASCRIPT = {
    command: _any(*locks) + _any("package.json", holding=rf'"packageManager"\s*:\s*"{command.split()[0]}@')
    for command, locks in (
        ("pnpm test", ("pnpm-lock.yaml", "pnpm-workspace.yaml")),
        ("yarn test", ("yarn.lock",)),
        ("bun run test", ("bun.lock", "bun.lockb")),
    )
} | {"npm test": _any("package.json")}
_TEST_SCRIPT = r'"test"\s*:\s*"(?!echo \\"Error: no test specified)[^"]'
_GO = {"go test ./...": _any("go.mod")}
# In a workspace whose root is a package too, plain `cargo test` tests that package alone.
_RUST = {"cargo test --workspace": _any("Cargo.toml", holding=r"^\[workspace\b"), "cargo test": _any("Cargo.toml")}
_MAKE = {
    f"make {target}": _any("GNUmakefile", "Makefile", "makefile", holding=rf"^{target}\s*:(?!=)")
    for target in ("test", "check")
}


def candidates(root: Path) -> list[str]:
    """One for each language that has tests. Make comes last, since it mostly wraps one of those."""
    python = _first(root, _PYTHON)
    if not python and any(any(root.glob(f"{folder}test_*.py")) for folder in _PYTEST_FOLDERS):
        python = _PYTEST
    found = [
        python and _in_environment(python, _first(root, _ENVIRONMENTS) or ""),
        _first(root, _JAVASCRIPT) if _holds(root, "package.json", _TEST_SCRIPT) else None,
        _first(root, _GO),
        _first(root, _RUST),
    ]
    return list(filter(None, found)) or list(filter(None, [_first(root, _MAKE)]))


def all_candidates() -> list[str]:
    python = (_in_environment(command, prefix) for command in _PYTHON for prefix in ("", *_ENVIRONMENTS))
    return [*python, *_JAVASCRIPT, *_GO, *_RUST, *_MAKE]


def in_own_environment(root: Path, command: str) -> str | None:
    """For a command that takes pytest from the PATH: the same with the project's own pytest, if it has one."""
    bare = re.match(r"(python3? -m )?pytest\b", command)
    prefix = bare and _first(root, _ENVIRONMENTS)
    return _in_environment(f"pytest{command[bare.end() :]}", prefix) if bare and prefix else None


def _in_environment(command: str, prefix: str) -> str:
    if command == _TOX:  # It builds its own.
        return command
    if prefix.endswith("/"):
        folder = prefix.replace("/bin/", "\\Scripts\\") if sys.platform == "win32" else prefix
        return folder + re.sub("^pytest", "python -m pytest", command)
    return prefix + command


def _first(root: Path, table: dict[str, list[_Sign]]) -> str | None:
    return next((key for key, signs in table.items() if any(_holds(root, *sign) for sign in signs)), None)


def _holds(root: Path, name: str, pattern: str) -> bool:
    if not pattern:
        return (root / name).is_file()  # A lock file may be large, or binary.
    with suppress(BrokenFile, OSError):
        text = changes.read(root, name)
        return text is not None and bool(re.search(pattern, text, re.MULTILINE))
    return False
