import pytest


@pytest.fixture(autouse=True)
def bytecode_on_first_use(monkeypatch):
    """A new venv compiles only the modules that it imports, and each of them once."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "0")
