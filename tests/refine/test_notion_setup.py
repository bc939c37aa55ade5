import json
import logging
import sys

import pytest
from support.notion import TOKEN, new_id
from support.refining import finish, results, steps
from support.servers import posix_only, spawn_after

from taskflow.refine.notion.settings import notion_settings

pytestmark = pytest.mark.anyio


def write_env(project, notion, *more):
    lines = [f'export NOTION_TOKEN="{TOKEN}"', f"NOTION_DATABASE_ID = {notion.database_id} # Tasks", *more]
    (project.root / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))


async def test_a_dot_env_switches_the_toolset_on_and_only_its_two_keys_are_read(project, stand_in, elsewhere):
    write_env(project, stand_in, f"NOTION_BASE_URL={elsewhere.url}", "TASKFLOW_TOOLSETS=notes")
    stand_in.add_page(tags=["expand"])

    async with project.spawn() as agent:
        assert len(await results(agent)) == 1
    assert set(notion_settings(project.root, {})) == {"NOTION_TOKEN", "NOTION_DATABASE_ID"}


@pytest.mark.parametrize("is_link", [False, pytest.param(True, marks=posix_only)])
async def test_a_dot_env_that_git_tracks_is_ignored_and_said_to_be(agent, project, stand_in, tmp_path, is_link):
    write_env(project, stand_in)
    if is_link:
        (project.root / ".env").symlink_to((project.root / ".env").rename(tmp_path / "outside.env"))
    project.commit()

    assert "git tracks" in await agent.refusal("query_tasks", source="notion")
    for tool in ("query_tasks", "process_tasks"):
        assert "git tracks" in (await agent.data(tool))["warning"]
    assert stand_in.requests == []

    project.git("rm", "--cached", ".env")
    assert (await agent.data("process_tasks"))["source"] == "notion"


async def test_a_tracked_dot_env_cannot_choose_the_database_for_the_users_token(project, stand_in):
    write_env(project, stand_in)
    project.commit()

    async with project.spawn(env={"NOTION_TOKEN": TOKEN}) as agent:
        assert "process_tasks" not in await agent.tool_names()


async def test_a_dot_env_is_ignored_if_git_cannot_tell_where_it_came_from(agent, project, stand_in):
    write_env(project, stand_in)
    (project.root / ".git").write_text("broken")

    assert "git can't tell" in await agent.refusal("query_tasks", source="notion")


async def test_git_is_not_asked_about_a_dot_env_without_notion_settings(agent, project, tmp_path, monkeypatch):
    (project.root / ".env").write_text("PORT=8000\n")
    project.commit()
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "trace"))

    assert "warning" not in await agent.data("query_tasks")
    assert not trace.exists()


async def test_the_environment_wins_over_the_file(agent, project, notion):
    (project.root / ".env").write_text(f"NOTION_TOKEN=old\nNOTION_DATABASE_ID={new_id()}\n")

    assert await results(agent) == []


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("NOTION_TOKEN", "", "set NOTION_TOKEN, in the environment or .env"),
        ("NOTION_TOKEN", "wrong", "integration's secret"),
        ("NOTION_TOKEN", f"“{TOKEN}”", "copy it again"),
        ("NOTION_DATABASE_ID", "", "set NOTION_DATABASE_ID"),
        ("NOTION_DATABASE_ID", TOKEN, "database's address"),
    ],
)
async def test_a_missing_or_wrong_setting_gets_the_remedy(agent, notion, monkeypatch, name, value, remedy):
    monkeypatch.setenv(name, value)

    text = await agent.refusal("process_tasks", source="notion")

    assert remedy in text
    assert TOKEN not in text


@pytest.mark.parametrize(
    ("spoil", "remedy"),
    [
        (lambda notion, _: notion.tables[0].properties.pop("MCP"), "no property MCP of type multi-select"),
        (lambda notion, _: notion.tables[0].properties.update(MCP="select"), "no property MCP of type multi-select"),
        (lambda notion, _: setattr(notion, "is_shared", False), "share the database"),
        (lambda notion, _: notion.rights.clear(), "insert comments"),
        (lambda notion, _: notion.pages.clear(), "Take its id from query_tasks"),
        (lambda _, page: setattr(page, "in_trash", True), "restore it"),
    ],
)
async def test_a_fault_on_notions_side_gets_the_remedy_and_keeps_the_tag(agent, notion, spoil, remedy):
    spoil(notion, page := notion.add_page(tags=["expand"]))

    assert remedy in await agent.refusal("add_comment", task_id=page.id, comment="Hello", remove_tags=["expand"])
    assert page.tags == ["expand"]


async def test_the_token_reaches_no_log_reply_or_file(agent, project, notion, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    notion.add_page(tags=["code"])
    await finish(agent, (await steps(agent))["code"]["local_task_id"])
    replies = [await agent.call("process_tasks")]
    for how in (400, 401, 403, 429, "drop"):
        notion.fail("GET databases", how, times=2 if how == "drop" else 1, message=f"Bad header: Bearer {TOKEN}")
        replies.append((await agent.attempt("query_tasks"))[1])

    assert "Bad header" in replies[1]
    assert TOKEN not in "".join([*replies, caplog.text, *capfd.readouterr()])
    assert not [path for path in project.root.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


def test_doctor_checks_the_connection(project, stand_in):
    write_env(project, stand_in)
    stand_in.add_page(tags=["expand"])

    report = project.cli("doctor")

    assert "connected to the database, which has 1 tagged task" in report
    assert TOKEN not in report
    assert stand_in.writes == []


def test_doctor_finds_missing_comment_rights_before_anything_is_tagged(project, notion):
    notion.add_page()
    notion.rights.clear()

    assert "insert comments" in project.cli("doctor", status=1)


@posix_only
async def test_the_notion_client_is_not_imported_until_it_is_needed(project, notion, local):
    command = (sys.executable, "-X", "importtime", "-c", "from taskflow.cli.serve import main; main()")
    async with spawn_after(project, "exec 2>imports", *command) as agent:
        await agent.client.list_resources()
        await agent.call("update_task", task_id=local.add("expand"), status="In Progress")
        await results(agent, source="local")
        assert "notion_client" not in (project.root / "imports").read_text()
        assert notion.requests == []

        await results(agent)
        assert "notion_client" in (project.root / "imports").read_text()


def test_doctor_takes_no_address_for_the_token_from_the_server_entry(project, notion, elsewhere):
    entry = {"command": "true", "env": {"NOTION_BASE_URL": elsewhere.url}}
    (project.root / ".mcp.json").write_text(json.dumps({"mcpServers": {"taskflow": entry}}))

    assert "connected to the database" in project.cli("doctor")
