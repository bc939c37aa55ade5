import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest
from support.project import TASKFLOW, TASKFLOW_MCP, Project
from support.servers import posix_only

SERVERS, SETTINGS, CONFIG = ".mcp.json", ".claude/settings.json", ".tasks/config.toml"
# In a checkout, init names the script that keeps the environment built.
SCRIPT = Path(sys.prefix).parent / "start-mcp.sh"
SERVER = str(SCRIPT) if SCRIPT.exists() and sys.platform != "win32" else TASKFLOW_MCP
ARCHITECT = ".claude/agents/architect.md"
THEIR_SERVERS = {"mcpServers": {"db": {"command": "café-db", "args": ["--port", "5432"]}}}
THEIR_HOOK = {"matcher": "Write", "hooks": [{"type": "command", "command": "lint --hook", "timeout": 5}]}
THEIR_SETTINGS = {"model": "opus", "permissions": {"deny": ["Read(.env)"]}, "hooks": {"PreToolUse": [THEIR_HOOK]}}


@pytest.fixture(autouse=True)
def not_on_path(monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


def put(project, name, content):
    path = project.root / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())


def load(project, name):
    return json.loads((project.root / name).read_bytes())


def files(project):
    found = (path for path in project.root.rglob("*") if path.is_file())
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in found}


def server(project):
    return load(project, SERVERS)["mcpServers"]["taskflow"]


def hook_commands(project):
    groups = [group for event in load(project, SETTINGS)["hooks"].values() for group in event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_a_new_project_gets_the_server_the_hooks_the_agents_and_a_config(project):
    project.cli("init")

    agents = {f".claude/agents/{role}.md" for role in ("investigator", "architect", "implementer", "qa-specialist")}
    assert set(files(project)) == {SERVERS, SETTINGS, CONFIG, ".claude/commands/taskflow.md", *agents}
    assert server(project)["command"] == SERVER
    assert hook_commands(project) == [f"{shlex.quote(TASKFLOW)} hook"] * 7
    assert tomllib.loads(project.text("config.toml")) == {"gates": {"edits": "task"}}


def test_every_example_in_the_config_is_valid_once_uncommented(project):
    project.cli("init")
    lines = project.text("config.toml").splitlines()
    project.configure("\n".join(re.sub(r"^# (?=\[|\w+ = )", "", line) for line in lines))

    assert "checks" in tomllib.loads(project.text("config.toml"))
    project.cli("init")


def test_it_keeps_what_the_user_wrote_runs_twice_and_is_undone_by_remove(project):
    put(project, SERVERS, json.dumps(THEIR_SERVERS, indent="\t", ensure_ascii=False).replace("\n", "\r\n") + "\r\n")
    put(project, SETTINGS, THEIR_SETTINGS)
    put(project, ".claude/agents/designer.md", "Mine.")
    project.configure("[gates]\napproval = true\n")
    project.put("login/INVESTIGATION.md", "Slow.")
    before = files(project)

    project.cli("init")
    once = files(project)
    assert load(project, SERVERS)["mcpServers"]["db"] == THEIR_SERVERS["mcpServers"]["db"]
    assert load(project, SETTINGS)["hooks"]["PreToolUse"][0] == THEIR_HOOK
    assert load(project, SETTINGS)["permissions"]["deny"][0] == "Read(.env)"
    assert once[CONFIG] == before[CONFIG]

    project.cli("init")
    assert files(project) == once

    project.cli("init", "--remove")
    assert files(project) == before


def test_a_dry_run_tells_and_changes_nothing_and_remove_leaves_no_trace(project):
    assert f"Would create {SERVERS}" in project.cli("init", "--dry-run")
    assert list(project.root.iterdir()) == []

    project.cli("init")
    installed = files(project)
    assert f"Would remove {ARCHITECT}" in project.cli("init", "--remove", "--dry-run")
    assert files(project) == installed

    project.cli("init", "--remove")
    assert list(project.root.iterdir()) == []
    assert project.cli("init", "--remove") == "Nothing to remove.\n"


def test_an_edited_agent_file_is_left_alone_unless_forced(project):
    project.cli("init")
    ours = files(project)[ARCHITECT]
    edited = ours.replace(b"You are the architect.", b"You are our architect.")
    (project.root / ARCHITECT).write_bytes(edited)

    for flags in ([], ["--remove"]):
        assert "--force" in project.cli("init", *flags)
        assert files(project)[ARCHITECT] == edited

    project.cli("init", "--force")
    assert files(project)[ARCHITECT] == ours


def test_a_windows_checkout_is_no_edit(project):
    project.cli("init")
    for name, content in files(project).items():
        (project.root / name).write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    checked_out = files(project)

    project.cli("init")
    assert files(project) == checked_out
    project.cli("init", "--remove")
    assert files(project) == {}


def test_a_server_entry_of_the_users_own_is_neither_replaced_nor_removed_unless_forced(project):
    put(project, SERVERS, {"mcpServers": {"taskflow": {"command": "./our-wrapper.sh"}}})

    for flags in ([], ["--remove"]):
        assert "--force" in project.cli("init", *flags)
        assert server(project) == {"command": "./our-wrapper.sh"}

    project.cli("init", "--force")
    assert server(project)["command"] == SERVER


def test_force_mends_the_paths_of_a_moved_installation_and_keeps_the_users_arguments(project):
    entry = {"type": "stdio", "command": "/old/start-mcp.sh", "args": ["--toolsets", "all"], "env": {"A": "b"}}
    put(project, SERVERS, {"mcpServers": {"taskflow": entry}})
    commands = {"SessionStart": "'/old place/taskflow' -C /shop hook", "PreToolUse": "taskflow hook -C /shop"}
    hooks = {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in commands.items()}
    put(project, SETTINGS, {"hooks": hooks})

    project.cli("init", "--force")

    assert server(project) == entry | {"command": SERVER}
    endings = ["-C /shop hook", "hook -C /shop", *["-C /shop hook"] * 5]
    assert hook_commands(project) == [f"{shlex.quote(TASKFLOW)} {ending}" for ending in endings]


def test_a_second_run_brings_an_older_list_of_tools_up_to_date_but_keeps_the_users_matcher(project):
    project.cli("init")
    settings = load(project, SETTINGS)
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Write"
    older = json.dumps(settings).replace("|claim_checklist_item", "")
    put(project, SETTINGS, older)

    project.cli("init")

    assert load(project, SETTINGS) == settings


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (SERVERS, '{"mcpServers": {},}', "trailing comma"),
        (SERVERS, '{"mcpServers": []}', "mcpServers must be an object"),
        (SETTINGS, "// Ours\n{}", "line 1"),
        (SETTINGS, '{"permissions": {"deny": "Bash"}}', "deny must be a list"),
        (SETTINGS, '{"hooks": {"PreToolUse": ["lint"]}}', "hooks.PreToolUse[0]"),
        (CONFIG, "[gates]\naproval = true", "gates.aproval"),
    ],
)
def test_a_file_that_cannot_be_understood_stops_everything_even_if_forced(project, name, content, cause):
    put(project, name, content)

    refusal = project.cli("init", "--force", status=1)

    assert name in refusal
    assert cause in refusal
    assert files(project) == {name: content.encode()}


def test_the_home_folder_is_refused_since_its_settings_apply_everywhere(project):
    home = dict.fromkeys(["HOME", "USERPROFILE"], str(project.root))

    assert "home folder" in project.cli("init", env=home, status=1)
    assert files(project) == {}


def test_the_config_goes_to_the_store_that_an_existing_entry_names(project, tmp_path):
    main = Project(tmp_path / "main")
    entry = {"command": "taskflow-mcp", "env": {"TASKFLOW_WORKING_DIR": str(main.root)}}
    put(project, SERVERS, {"mcpServers": {"taskflow": entry}})

    assert str(main.root) in project.cli("init")

    assert set(files(main)) == {CONFIG}
    assert not project.store.exists()


@posix_only
def test_commands_on_the_path_are_named_bare_so_that_teammates_can_share_them(project, tmp_path):
    for program in map(Path, (TASKFLOW, TASKFLOW_MCP)):
        (tmp_path / program.name).symlink_to(program)

    project.cli("init", env={"PATH": str(tmp_path)})

    assert server(project)["command"] == "taskflow-mcp"
    assert hook_commands(project) == ["taskflow hook"] * 7


def test_an_activated_environment_does_not_count_as_the_path(project):
    project.cli("init", env={"PATH": str(Path(TASKFLOW).parent), "VIRTUAL_ENV": sys.prefix})

    assert server(project)["command"] == SERVER


@posix_only
def test_in_a_checkout_the_entry_is_the_launcher_and_the_hooks_run_from_its_environment(project, tmp_path):
    checkout = tmp_path / "my checkout"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", checkout / ".venv"], check=True)
    [packages] = checkout.glob(".venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    (checkout / "start-mcp.sh").touch()
    taskflow = shutil.copy(TASKFLOW, checkout / ".venv/bin")

    subprocess.run([checkout / ".venv/bin/python", taskflow, "init", "-C", project.root], check=True)

    assert server(project)["command"] == str(checkout / "start-mcp.sh")
    assert [shlex.split(line) for line in hook_commands(project)] == [[taskflow, "hook"]] * 7


@pytest.mark.parametrize(
    ("client", "place", "section"),
    [
        ("claude-desktop", "claude_desktop_config.json", "mcpServers"),
        ("cursor", ".cursor/mcp.json", "mcpServers"),
        ("vscode", ".vscode/mcp.json", "servers"),
        ("gemini", ".gemini/settings.json", "mcpServers"),
        ("codex", ".codex/config.toml", "mcp_servers"),
    ],
)
def test_for_another_client_the_entry_is_printed_and_nothing_is_written(tmp_path, client, place, section):
    project = Project(tmp_path / "café 🛒")

    where, entry, file, line = project.cli("init", "--client", client).split("\n\n")

    described = (tomllib.loads if client == "codex" else json.loads)(entry)[section]["taskflow"]
    assert described["command"] == SERVER
    assert described["env"]["TASKFLOW_WORKING_DIR"] in (str(project.root), "${workspaceFolder}")
    assert place in where
    assert "AGENTS.md" in file or "CLAUDE.md" in file
    assert "resume_task" in line
    assert files(project) == {}


@pytest.mark.parametrize(
    ("servers", "settings"),
    [
        ('\ufeff{"mcpServers":{}}', '{ "hooks": {"PreToolUse": []},\r\n  "n": 1.50, "s": "\\u00e9" }\r\n\r\n'),
        ("", '{"permissions": {"allow": ["mcp__taskflow__*"], "deny": []}, "enabledMcpjsonServers": ["taskflow"]}'),
        ('{"mcpServers": {"taskflow": {"command": "taskflow-mcp"}}}', "{}"),
    ],
)
def test_remove_gives_back_the_original_bytes_if_nobody_changed_the_file(project, servers, settings):
    put(project, SERVERS, servers)
    put(project, SETTINGS, settings)
    project.put(".gitattributes", "TASK.json merge=taskflow\r\n*.png binary")
    project.commit()

    for flags in ([], ["--git"], ["--remove"]):
        project.cli("init", *flags)

    assert project.git("status", "--porcelain") == ""


def test_remove_keeps_what_was_changed_after_init(project):
    put(project, SETTINGS, "{}")
    project.cli("init")
    put(project, SETTINGS, load(project, SETTINGS) | {"model": "opus"})

    project.cli("init")
    project.cli("init", "--remove")

    assert load(project, SETTINGS) == {"model": "opus"}


def test_write_is_accepted_for_claude_code_and_refused_for_a_client_without_an_installer(project):
    assert "Leave it out" in project.cli("init", "--client", "cursor", "--write", status=2)
    assert files(project) == {}

    project.cli("init", "--write")
    assert server(project)["command"] == SERVER
