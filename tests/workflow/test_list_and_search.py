import json
import os

import anyio
import pytest

pytestmark = pytest.mark.anyio


async def ids(agent, tool="list_tasks", **arguments):
    lines = (await agent.call(tool, **arguments)).splitlines()
    return [line.partition(" | ")[0] for line in lines if " | " in line and not line.startswith(" ")]


async def test_a_task_is_one_line_with_title_phase_progress_and_flags(agent, project):
    await agent.prepare("t", "a", "b")
    await agent.set_item("t", "a", "done")
    project.put("t/INVESTIGATION.md", "# Slow login\n\nNew facts.\n")
    assert await agent.call("list_tasks") == "1 task\nt | Slow login | implement 1/2 | stale"


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("\ufeff# Port to C#\r", "Port to C#"),
        ("# Closed ##", "Closed"),
        ("# Investigation: Slow login", "Slow login"),
        ("# Investigation - Slow login", "Slow login"),
        ("# Investigation-mode crash", "Investigation-mode crash"),
    ],
)
async def test_the_title_comes_from_the_first_heading(agent, project, heading, title):
    project.put("t/INVESTIGATION.md", f"{heading}\nText")
    assert f"t | {title} | plan" in await agent.call("list_tasks")


async def test_the_most_urgent_come_first_then_the_most_recent(agent, project):
    records = {
        "closed": {"priority": "critical", "status": "dropped"},
        "low": {"priority": "low"},
        "recent": {},
        "old": {},
        "critical": {"priority": "critical"},
    }
    for age, (name, record) in enumerate(records.items()):
        os.utime(project.put(f"{name}/TASK.json", json.dumps(record)), (1000 - age, 1000 - age))
    assert await ids(agent) == ["critical", "recent", "old", "low", "closed"]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"status": "blocked"}, ["b"]),
        ({"phase": "checklist"}, ["c"]),
        ({"priority": "high"}, ["a"]),
        ({"tag": "WEB"}, ["a"]),
        ({"project_id": "shop"}, ["b"]),
        ({"ready": True}, ["c"]),
        ({"ready": False}, ["a", "b"]),
        ({"project_id": "", "tag": ""}, ["a", "b", "c"]),
    ],
)
async def test_filters_select_tasks(agent, project, wanted, found):
    project.put("a/TASK.json", '{"priority": "high", "tags": ["web"], "dependencies": ["c"]}')
    project.put("b/TASK.json", '{"status": "blocked", "project_id": "shop"}')
    await agent.plan("c")
    assert sorted(await ids(agent, **wanted)) == found


@pytest.mark.parametrize(("tool", "query"), [("list_tasks", {}), ("search_tasks", {"query": "needle"})])
async def test_long_answers_come_in_pages_with_a_total(agent, project, tool, query):
    for n in range(53):
        project.put(f"t{n}/INVESTIGATION.md", "needle")
    first = await agent.call(tool, **query)
    assert first.startswith("50 of 53 tasks")
    rest = await ids(agent, tool, cursor=first.rsplit('"', 2)[1], **query)
    assert sorted(await ids(agent, tool, **query) + rest) == sorted(f"t{n}" for n in range(53))
    assert "Invalid cursor" in await agent.refusal(tool, cursor="next", **query)
    assert "negative" in await agent.refusal(tool, limit=-1, **query)


async def test_a_hand_edit_shows_at_once_even_with_the_same_size_and_time(agent, project):
    path = project.put("t/INVESTIGATION.md", "# Apple")
    before = path.stat()
    await anyio.sleep(0.1)  # A file that changed just now is not cached at all.
    assert "Apple" in await agent.call("list_tasks")
    path.write_text("# Lemon", encoding="utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Lemon" in await agent.call("list_tasks")
    assert await ids(agent, "search_tasks", query="lemon") == ["t"]


async def test_files_and_tasks_that_come_or_go_in_a_cached_folder_show_at_once(agent, project):
    project.put("auth/INVESTIGATION.md", "Cause.")
    project.put("gone/INVESTIGATION.md", "Cause.")
    await anyio.sleep(0.1)
    await agent.call("list_tasks")

    project.put("auth/SOLUTION_PLAN.md", "Fix.")
    project.put("auth/login/INVESTIGATION.md", "Cause.")
    (project.store / "gone/INVESTIGATION.md").unlink()

    assert sorted((await agent.call("list_tasks")).splitlines()) == ["2 tasks", "auth | checklist", "auth/login | plan"]


async def test_a_git_checkout_shows_at_once(agent, project):
    await agent.prepare("t", "a")
    project.commit()
    project.git("checkout", "-b", "work")
    await agent.set_item("t", "a", "done", notes="zebra")
    await agent.plan("extra")
    project.commit()
    assert "t | review 1/1" in await agent.call("list_tasks")
    assert await ids(agent, "search_tasks", query="zebra") == ["t"]
    project.git("checkout", "main")
    assert await agent.call("list_tasks") == "1 task\nt | implement 0/1"
    assert await ids(agent, "search_tasks", query="zebra") == []


@pytest.mark.parametrize(
    ("file", "content"),
    [("CHECKLIST.json", "[{},]"), ("TASK.json", '{"format": 99}'), ("INVESTIGATION.md", "café".encode("cp1252"))],
)
async def test_one_broken_task_never_hides_the_rest(agent, project, file, content):
    await agent.prepare("bad", "a")
    await agent.prepare("good", "a")
    project.put(f"bad/{file}", content)
    lines = (await agent.call("list_tasks")).splitlines()[1:]
    assert {line.split()[0]: "broken" in line for line in lines} == {"bad": True, "good": False}
    assert sorted(await ids(agent, "search_tasks", query="warm")) == ["bad", "good"]


async def test_search_looks_everywhere_and_ignores_case(agent, project):
    project.put("straße/TASK.json", "{}")
    project.put("title/TASK.json", '{"title": "Straße"}')
    project.put("description/TASK.json", '{"description": "Straße"}')
    project.put("investigation/INVESTIGATION.md", "Straße")
    project.put("plan/SOLUTION_PLAN.md", "Straße")
    project.put("label/CHECKLIST.json", '[{"label": "Stra\\u00dfe", "status": "done"}]')
    project.put("notes/CHECKLIST.json", '[{"label": "a", "status": "done", "notes": "Straße"}]')
    project.put("_archive/old/INVESTIGATION.md", "Straße")
    project.put("other/INVESTIGATION.md", "Weg")
    found = await ids(agent, "search_tasks", query="STRASSE")
    assert set(found[:2]) == {"straße", "title"}
    assert set(found[2:]) == {"description", "investigation", "plan", "label", "notes", "_archive/old"}
    assert await agent.call("read_investigation", task_id="_archive/old") == "Straße"
    assert await ids(agent, "search_tasks", query="archive") == []


async def test_search_ranks_the_phrase_first_then_every_word_then_some(agent, project):
    project.put("apart/INVESTIGATION.md", "The pool of each connection")
    project.put("half/INVESTIGATION.md", "The pool")
    project.put("phrase/INVESTIGATION.md", f"{'before ' * 500}the connection pool is full{' after' * 500}")
    assert await ids(agent, "search_tasks", query="connection pool") == ["phrase", "apart", "half"]
    reply = await agent.call("search_tasks", query="connection pool")
    assert "the connection pool is full" in reply
    assert "Partial matches:\nhalf" in reply
    assert len(reply) < 450


async def test_a_query_is_text_and_not_a_pattern(agent, project):
    project.put("t/INVESTIGATION.md", "rows[:-1] (")
    assert await ids(agent, "search_tasks", query="[:-1] (") == ["t"]
    assert await ids(agent, "search_tasks", query=".*") == []
    assert "empty" in await agent.refusal("search_tasks", query=" ")
