"""`init`, `doctor` and the hook for Codex, without Codex."""

import json
import os
import tomllib

import pytest
from support.project_files import files, put, read

INIT, REMOVE = ("init", "--client", "codex", "--write"), ("init", "--client", "codex", "--remove")
CONFIG, HOOKS, SKILL = ".codex/config.toml", ".codex/hooks.json", ".codex/skills/taskflow/SKILL.md"
THEIR_CONFIGS = {
    "tables": '# Ours\nmodel = "café"  # Fast\n\n[mcp_servers.db]\ncommand = "db"\n\n# Off\n[features]\napps = false\n',
    "windows": '\ufeff# Ours\r\n[mcp_servers.db]\r\ncommand = "db"  # Fast\r\n',
    "inline": 'mcp_servers = { db = { command = "db" } }  # Ours\n',
    "dotted": '# Ours\nmcp_servers.db.command = "db"\n[features]\napps = false',
    "only a comment": "# Ours",
}


@pytest.fixture(autouse=True)
def codex_home(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex-home"))
    return tmp_path / "codex-home"


def settings(text):
    return tomllib.loads(text.removeprefix("\ufeff"))


def comments(text):
    return [line.partition("#")[2] for line in text.splitlines() if "#" in line]


def hook(project, event, **fields):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(project.root), **fields}
    return project.cli("hook", "--client", "codex", stdin=json.dumps(payload))


def test_it_writes_only_when_asked_runs_twice_and_leaves_no_trace(project):
    printed = project.cli("init", "--client", "codex")
    assert "--write" in printed
    assert f"Would create {HOOKS}" in project.cli(*INIT, "--dry-run")
    assert files(project) == {}

    assert "trust the folder" in project.cli(*INIT)
    once = files(project)
    entry = settings(read(project, CONFIG))["mcp_servers"]["taskflow"]
    assert entry.items() < settings(printed.split("\n\n")[1])["mcp_servers"]["taskflow"].items()
    assert entry["required"]
    assert entry["tool_timeout_sec"] > 600
    assert not any(str(project.root).encode() in content for content in once.values())

    project.cli(*INIT)
    assert files(project) == once
    project.cli(*REMOVE)
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("theirs", THEIR_CONFIGS.values(), ids=THEIR_CONFIGS)
def test_their_settings_and_comments_survive_init_and_a_removal_on_another_machine(project, theirs, tmp_path):
    put(project, CONFIG, theirs)

    project.cli(*INIT)
    installed = read(project, CONFIG)
    assert settings(installed)["mcp_servers"]["taskflow"]["required"]
    assert comments(installed) == comments(theirs)
    assert installed.count("\r\n") == (installed.count("\n") if "\r" in theirs else 0)

    project.cli(*REMOVE, env={"TASKFLOW_HOME": str(tmp_path / "elsewhere")})
    assert settings(read(project, CONFIG)) == settings(theirs)
    assert comments(read(project, CONFIG)) == comments(theirs)


def test_removal_keeps_a_table_and_its_comment_that_were_added_below_our_entry(project):
    project.cli(*INIT)
    added = '# Our database\n[mcp_servers.db]\ncommand = "db"\n'
    put(project, CONFIG, f"{read(project, CONFIG)}\n{added}")

    project.cli(*REMOVE)

    assert read(project, CONFIG) == added


def test_a_pasted_entry_gains_what_it_lacks_and_keeps_what_it_has(project):
    pasted = 'command = "/old/taskflow-mcp"  # Mine\ntool_timeout_sec = 50\n\n[mcp_servers.taskflow.env]\nA = "b"\n'
    put(project, CONFIG, f"[mcp_servers.taskflow]\n{pasted}")
    assert "--force" in project.cli(*INIT)

    project.cli(*INIT, "--force")

    entry = settings(read(project, CONFIG))["mcp_servers"]["taskflow"]
    assert os.path.isfile(entry["command"])
    assert (entry["tool_timeout_sec"], entry["env"], entry["required"]) == (50, {"A": "b"}, True)
    assert comments(read(project, CONFIG)) == [" Mine"]


def test_an_edited_agent_and_their_own_hooks_are_left_alone(project):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "lint"}]}]}}
    put(project, HOOKS, json.dumps(theirs))
    project.cli(*INIT)
    agent = ".codex/agents/architect.toml"
    put(project, agent, f'model = "mine"\n{read(project, agent)}')

    assert "--force" in project.cli(*REMOVE)

    assert set(files(project)) == {agent, HOOKS}
    assert json.loads(read(project, HOOKS)) == theirs


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [(CONFIG, "model = fast", "line 1"), (CONFIG, "mcp_servers = 1", "mcp_servers"), (HOOKS, "// Ours\n{}", "line 1")],
)
def test_a_file_that_codex_could_not_read_stops_everything(project, name, content, cause):
    put(project, name, content)

    refusal = project.cli(*INIT, "--force", status=1)

    assert name in refusal
    assert cause in refusal
    assert files(project) == {name: content.encode()}


def test_a_byte_order_mark_that_makes_codex_ignore_a_file_is_reported_and_taken_out(project):
    project.cli(*INIT)
    for name in (HOOKS, SKILL):
        put(project, name, "\ufeff" + read(project, name).replace("\n", "\r\n"))

    assert f"out of date: '{HOOKS}', '{SKILL}'" in project.cli("doctor", status=1)
    project.cli(*INIT)

    assert [read(project, name)[0] for name in (HOOKS, SKILL)] == ["{", "-"]


@pytest.mark.parametrize(("first", "last"), [("codex", "claude-code"), ("claude-code", "codex")])
def test_the_config_and_the_merge_driver_stay_until_the_last_client_is_removed(project, first, last):
    project.commit()
    project.cli("init", "--git")
    project.cli(*INIT)

    project.cli("init", "--client", first, "--remove")
    assert {".tasks/config.toml", ".tasks/.gitattributes"} <= set(files(project))
    assert "merge-driver" in project.git("config", "merge.taskflow.driver")

    project.cli("init", "--client", last, "--remove")
    assert files(project) == {}
    project.git("config", "merge.taskflow.driver", status=1)


def test_doctor_follows_the_steps_of_trust_and_leaves_claude_code_out(project, codex_home):
    project.cli(*INIT)
    report = project.cli("doctor")
    assert "Codex has not run here" in report
    assert f"(from {CONFIG}) started" in report
    assert "Claude" not in report

    codex_home.mkdir()
    assert "the folder is not trusted" in project.cli("doctor", status=1)

    trusted = f'[projects.{json.dumps(str(project.root))}]\ntrust_level = "trusted"\n'
    (codex_home / "config.toml").write_text(trusted)
    assert "trust them in /hooks" in project.cli("doctor", status=1)

    (codex_home / "config.toml").write_text(f"features.hooks = false\n{trusted}")
    assert "switched off" in project.cli("doctor", status=1)


@pytest.mark.parametrize(
    ("patch", "held"),
    [
        ("*** Add File: tests/test_a.py\r\n+x\r\n*** Delete File: my app.py\r\n", "my app.py"),
        ("*** Add File: tests/test_a.py\n+x\n  *** Add File: app.py\n+x\n", "app.py"),
        ("*** Update File: app.py\n*** Move to: tests/test_a.py\n@@\n-x\n", "app.py"),
        ("*** Update File: tests/test_a.py\n@@\n *** Add File: context.py\n+*** Add File: added.py\n", None),
    ],
)
def test_a_patch_is_denied_for_any_held_file_that_it_touches(project, patch, held):
    project.configure('[gates]\nedits = "always"\n')

    answer = hook(project, "PreToolUse", tool_name="apply_patch", tool_input={"command": f"*** Begin Patch\n{patch}"})

    assert f"this edit of {held}." in answer if held else answer == ""


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("Unheard", {}),
        (None, {"cwd": None}),
        ("PreToolUse", {"tool_name": 7}),
        ("PostToolUse", {"tool_name": "mcp__taskflow__resume_task", "tool_response": {"content": [None]}}),
    ],
)
def test_an_event_that_is_not_understood_gets_no_answer(project, event, fields):
    project.configure('[gates]\nedits = "always"\n')

    assert hook(project, event, **fields) == ""


def test_a_patch_that_names_no_file_is_taken_for_an_edit_of_source(project):
    project.configure('[gates]\nedits = "always"\n')

    assert "holds back this edit" in hook(project, "PreToolUse", tool_name="apply_patch", tool_input="text")


def test_doctor_tries_the_entry_of_each_client(project):
    project.cli("init")
    put(project, CONFIG, '[mcp_servers.taskflow]\ncommand = "/moved/taskflow-mcp"\n')

    report = project.cli("doctor", status=1)

    assert "(from .mcp.json) started" in report
    assert f"(from {CONFIG}): it can't be started" in report
    assert "--client codex --write --force" in report
