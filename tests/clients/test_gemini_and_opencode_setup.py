"""`init`, `doctor` and the hook for Gemini CLI and OpenCode, without those programs."""

import json
import os

import pytest
from support.project_files import files, put, read

SETTINGS = {"gemini": ".gemini/settings.json", "opencode": "opencode.json"}
SECTIONS = {"gemini": "mcpServers", "opencode": "mcp"}
THEIR_SETTINGS = {
    "comments": '{\n  // Ours\n  "theme": "café", /* Dark */\n  "SECTION": {\n    "db": {} // Slow\n  }\n}\n',
    "windows": '\ufeff// Ours\r\n{\r\n\t"theme": "dark"\r\n}\r\n',
    "one line": '{"theme":"dark"}',
}


@pytest.fixture(params=SETTINGS)
def client(request, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    return request.param


def init(project, client, *flags, **options):
    return project.cli("init", "--client", client, *flags, **options)


def test_it_writes_only_when_asked_runs_twice_and_leaves_no_trace(project, client):
    printed = init(project, client)
    assert "--write" in printed
    assert f"Would create {SETTINGS[client]}" in init(project, client, "--write", "--dry-run")
    assert files(project) == {}

    init(project, client, "--write")
    once = files(project)
    entry = json.loads(read(project, SETTINGS[client]))[SECTIONS[client]]["taskflow"]
    by_hand = json.loads(printed.split("\n\n")[1])[SECTIONS[client]]["taskflow"]
    assert entry.pop("env", {}).keys() == by_hand.get("env", {}).keys()
    assert entry.items() < by_hand.items()
    assert entry["timeout"] > 600_000
    assert not any(str(project.root).encode() in content for content in once.values())

    init(project, client, "--write")
    assert files(project) == once
    init(project, client, "--remove")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("theirs", THEIR_SETTINGS.values(), ids=THEIR_SETTINGS)
def test_their_settings_and_comments_survive_init_and_removal(project, client, theirs):
    put(project, SETTINGS[client], theirs := theirs.replace("SECTION", SECTIONS[client]))

    init(project, client, "--write")
    merged = read(project, SETTINGS[client])
    assert '"taskflow"' in merged
    assert [
        word for word in ("// Ours", "/* Dark */", "// Slow", "café", "theme") if word in theirs and word not in merged
    ] == []

    init(project, client, "--remove")
    assert read(project, SETTINGS[client]) == theirs


@pytest.mark.parametrize(
    "content", ['{"theme": ', "[]", '{"SECTION": []}', '{"SECTION": {"taskflow": {"command": 1}}}']
)
def test_settings_that_cannot_be_understood_stop_everything(project, client, content):
    put(project, SETTINGS[client], content.replace("SECTION", SECTIONS[client]))
    before = files(project)

    assert SETTINGS[client] in init(project, client, "--write", status=1)
    assert files(project) == before


def test_doctor_starts_the_server_and_notices_a_missing_agent(project, client):
    init(project, client, "--write")
    assert "hooks, sub-agents and /taskflow are installed" in project.cli("doctor")

    (project.root / f".{client}/agents/architect.md").unlink()
    assert f"--client {client} --write" in project.cli("doctor", status=1)


def test_doctor_notices_hooks_that_are_switched_off_in_gemini(project):
    put(project, SETTINGS["gemini"], '{"hooksConfig": {"enabled": false}}')
    init(project, "gemini", "--write")

    assert "the hooks are switched off" in project.cli("doctor", status=1)


def test_an_upgrade_adds_our_variables_to_those_in_geminis_entry(project):
    init(project, "gemini", "--write")
    settings = json.loads(read(project, SETTINGS["gemini"]))
    settings["mcpServers"]["taskflow"]["env"] = {"DATABASE_URL": "$DATABASE_URL"}
    put(project, SETTINGS["gemini"], json.dumps(settings))

    init(project, "gemini", "--write")

    env = json.loads(read(project, SETTINGS["gemini"]))["mcpServers"]["taskflow"]["env"]
    assert {"DATABASE_URL", "NOTION_TOKEN"} <= env.keys()


@pytest.mark.parametrize("header", ["*** Add File:.tasks/config.toml", "*** Delete File:  .tasks/config.toml\r"])
def test_a_patch_names_its_files_as_opencode_reads_them(project, header):
    project.configure('[gates]\nedits = "task"\n')
    event = {"event": "before-tool", "tool": "apply_patch", "arguments": {"patchText": f"*** Begin Patch\n{header}\n"}}

    assert "the user's to edit" in project.cli("hook", "--client", "opencode", stdin=json.dumps(event))


def test_opencode_gets_its_entry_in_the_file_that_it_already_has(project):
    put(project, "opencode.jsonc", '{"theme": "dark",} // Ours\n')

    init(project, "opencode", "--write")

    assert '"taskflow"' in read(project, "opencode.jsonc")
    assert not (project.root / "opencode.json").exists()


@pytest.mark.parametrize(
    "payload",
    [
        {},
        {
            "hook_event_name": "BeforeTool",
            "event": "before-tool",
            "tool_name": 1,
            "tool": [],
            "tool_input": "",
            "arguments": 2,
        },
    ],
)
def test_an_event_that_is_not_understood_gets_no_answer(project, client, payload):
    project.configure('[gates]\nedits = "always"\n')

    assert project.cli("hook", "--client", client, stdin=json.dumps(payload)) == ""
