"""The last release, taken from git's history."""

import subprocess
from pathlib import Path

RELEASE = "56d127c"
_CHECKOUT = Path(__file__).resolve().parents[1]


def is_in_history() -> bool:
    """A shallow clone or an unpacked archive doesn't have it."""
    return not subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=_CHECKOUT, capture_output=True).returncode


def extract(folder: Path) -> Path:
    """Returns the folder to put on PYTHONPATH."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=_CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "src"
