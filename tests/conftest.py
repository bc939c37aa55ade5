import compileall
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings
from support.project import Project

SLOW_FOLDERS = {"install", "faults", "released", "runners"}
SLOW_FILES = {
    "test_any_branch",
    "test_clones",
    "test_codex_setup",
    "test_conformance",
    "test_copy",
    "test_contention",
    "test_doctor",
    "test_failures",
    "test_gemini_and_opencode_setup",
    "test_git",
    "test_hook_commands",
    "test_inspector",
    "test_notion_failures",
    "test_other_packages",
    "test_shortcuts",
    "test_staying_true",
    "test_tmux",
    "test_verify",
}
SLOW_FIXTURES = {"browser", "firefox", "claude", "codex", "gemini", "opencode"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # Where PYTHONDONTWRITEBYTECODE is set, each process that a test starts would compile the source again.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_in_a_slow_place = item.path.parent.name in SLOW_FOLDERS or item.path.stem in SLOW_FILES
        if is_in_a_slow_place or SLOW_FIXTURES & {*item.fixturenames}:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    # What is imported by now stays to the end, so the garbage collector need not scan it again and again.
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """No test sees or changes the settings of whoever runs it."""
    for name in [name for name in os.environ if name.startswith(("TASKFLOW_", "NOTION_", "TMUX", "GIT_", "CLAUDE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TASKFLOW_HOME", str(tmp_path_factory.mktemp("taskflow-home")))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")


@pytest.fixture
async def agent(project):
    """A real MCP client, connected in memory to a server with the default tools."""
    async with project.connect() as connected:
        yield connected
