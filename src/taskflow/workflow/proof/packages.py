"""The packages that are installed in a project, outside what git tracks."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from taskflow.model.text import fingerprint
from taskflow.store import files


def installed(root: Path) -> str:
    """A fingerprint that changes when a package is installed or removed."""
    names = (name for folder in (*_site_packages(root), root / "node_modules") for name in files.names_in(folder))
    return fingerprint(" ".join(sorted(name for name in names if not name.startswith((".", "__pycache__")))))


def editable_folders(root: Path) -> Iterator[Path]:
    """From which of the project's folders Python imports its editable installs. Relative to `root`."""
    for folder in _site_packages(root):
        if any(folder.glob("__editable__*finder.py")):
            yield Path()
        for file in folder.glob("*.pth"):
            with suppress(OSError):
                paths = map(Path, file.read_text("utf-8", errors="replace").splitlines())
                yield from (path.relative_to(root) for path in paths if path.is_relative_to(root))


def _site_packages(root: Path) -> list[Path]:
    return [
        folder
        for environment in (".venv", "venv")
        for pattern in ("lib/python*/site-packages", "Lib/site-packages")
        for folder in (root / environment).glob(pattern)
    ]
