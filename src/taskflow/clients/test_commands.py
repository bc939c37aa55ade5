"""Recognising a project's test command. Files are only read, and no text of theirs becomes part of the command."""

import re
from contextlib import suppress
from pathlib import Path

from taskflow.clients import changes
from taskflow.model.errors import BrokenFile

_UV_PYTEST, _PYTEST = "uv run pytest -q", "pytest -q"
_VENV_PYTEST = {
    f"{venv}{program}": f"{venv}{python} -m pytest -q"
    for venv in (".venv", "venv")
    for program, python in (("/bin/pytest", "/bin/python"), ("/Scripts/pytest.exe", r"\Scripts\python"))
}
_MAKEFILES = ("GNUmakefile", "Makefile", "makefile")
# A command, a file that shows that it applies, and what that file must hold.
_SIGNS = [
    *((_PYTEST, name, "") for name in ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")),
    *((_PYTEST, name, r"\bpytest\b") for name in ("pyproject.toml", "setup.cfg", "tox.ini")),
    *((_PYTEST, name, r"\bpytest\b") for name in ("requirements.txt", "requirements-dev.txt")),
    ("npm test", "package.json", r'"test"\s*:\s*"(?!echo \\"Error: no test specified)[^"]'),
    ("go test ./...", "go.mod", ""),
    ("cargo test", "Cargo.toml", ""),
    *((f"make {target}", name, rf"^{target}\s*:(?!=)") for target in ("test", "check") for name in _MAKEFILES),
]
ALL = [_UV_PYTEST, *_VENV_PYTEST.values(), *(command for command, _, _ in _SIGNS)]


def recognize(root: Path) -> str | None:
    command = next((command for command, name, pattern in _SIGNS if _holds(root, name, pattern)), None)
    if command is None and any(any(root.glob(f"{folder}test_*.py")) for folder in ("", "test/", "tests/**/")):
        command = _PYTEST
    if command != _PYTEST:
        return command
    if (root / "uv.lock").is_file():
        return _UV_PYTEST
    return next((command for program, command in _VENV_PYTEST.items() if (root / program).is_file()), _PYTEST)


def in_own_environment(root: Path, command: str) -> str | None:
    """For a command that takes pytest from the PATH: the same with the project's own pytest, if it has one."""
    bare = re.match(r"(python3? -m )?pytest\b", command)
    own = recognize(root) if bare else None
    if bare and own and own in (_UV_PYTEST, *_VENV_PYTEST.values()):
        return own.removesuffix(" -q") + command[bare.end() :]
    return None


def _holds(root: Path, name: str, pattern: str) -> bool:
    with suppress(BrokenFile, OSError):
        text = changes.read(root, name)
        return text is not None and bool(re.search(pattern, text, re.MULTILINE))
    return False
