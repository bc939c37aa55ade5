"""Find the outside programs that some tests need. A missing one skips the test, but fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[1] / "clients" / "node_modules" / ".bin"


def require_program(name: str) -> Path:
    """A program on PATH, such as tmux."""
    return _require(shutil.which(name), f"{name} is not on PATH")


def require_client(name: str) -> Path:
    """A client at the version pinned in tests/clients/package.json, never the user's own copy."""
    return _require(shutil.which(name, path=CLIENTS), f"{name} is not installed; run scripts/install-clients")


def _require(found: str | None, reason: str) -> Path:
    if found:
        return Path(found)
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
