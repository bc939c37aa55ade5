"""Finding the right task again: after a pull, after a pause, or by a symptom."""

import os
import time

import pytest

pytestmark = pytest.mark.anyio


def age(project, task_id, days):
    then = time.time() - days * 86400
    for path in [project.store / task_id, *(project.store / task_id).iterdir()]:
        os.utime(path, (then, then))


async def test_tasks_that_arrive_from_teammates_do_not_displace_the_one_worked_on_here(agent, project):
    await agent.prepare("mine", "One")
    age(project, "mine", 3)
    for number in range(30):
        project.put(f"theirs-{number}/INVESTIGATION.md", "Found.\n")

    async with project.connect() as later:
        assert (await later.call("resume_task")).startswith("Task 'mine'")
        listed = (await later.call("list_tasks", limit=50)).splitlines()
    assert [line.split()[0] for line in listed if "idle 3" in line] == ["mine"]


async def test_each_branch_and_each_conversation_gets_its_own_task_back(agent, project):
    project.commit()
    await agent.plan("on-main")
    project.git("checkout", "-b", "other")
    async with project.connect() as second:
        await second.plan("on-other")
        assert (await agent.call("resume_task")).startswith("Task 'on-main'")

    for branch in ("main", "other"):
        project.git("checkout", branch)
        async with project.connect() as later:
            assert (await later.call("resume_task")).startswith(f"Task 'on-{branch}'")


async def test_cited_files_that_change_under_an_idle_task_are_named_but_not_its_own_changes(agent, project):
    for name in ("own.py", "other.py"):
        (project.root / name).write_text("a = 1\n")
    await agent.call("write_investigation", task_id="t", content="See own.py:1 and other.py:1.")
    await agent.call("write_solution_plan", task_id="t", content="Change it.")
    await agent.call("write_checklist", task_id="t", checklist=[{"label": "One"}, {"label": "Two"}])
    (project.root / "own.py").write_text("a = 2\n")
    await agent.set_item("t", "One", "done")
    age(project, "t", 3)

    (project.root / "other.py").unlink()

    assert "Cited files changed since the investigation: 'other.py'." in await agent.call("resume_task")


@pytest.fixture
async def earlier_work(agent):
    for task_id, text in {
        "range": "`reversed()` of an empty range raises IndexError in more/recipes.py.",
        "exact": "Reversing an empty numeric_range crashes.",
        "login": "The session expires while the form is open. 登录页面超时。",
    }.items():
        await agent.call("write_investigation", task_id=task_id, content=text)


async def test_a_symptom_finds_exact_matches_first_and_then_the_closest(earlier_work, agent):
    reply = await agent.call("search_tasks", query="reversing an empty numeric_range crashes")
    exact, partial = reply.split("Partial matches:\n")
    assert "\nexact |" in exact
    assert partial.startswith("range |")
    assert "login" not in reply


@pytest.mark.parametrize(
    ("query", "found"),
    [("more/recipes.py", "range"), ('"form is open"', "login"), ("页面", "login"), ("login", "login")],
)
async def test_paths_phrases_ids_and_chinese_are_found(earlier_work, agent, query, found):
    assert f"\n{found} |" in await agent.call("search_tasks", query=query)


async def test_a_partial_match_follows_a_hand_edit_at_once(earlier_work, agent, project):
    assert "login |" in await agent.call("search_tasks", query="sessions expiring")
    project.put("login/INVESTIGATION.md", "Uploads are truncated.\n")
    assert "login |" not in await agent.call("search_tasks", query="sessions expiring")
    assert "login |" in await agent.call("search_tasks", query="truncating upload")


@pytest.mark.parametrize("query", ['"', "NEAR(a b) OR", "a* -b ^c", "text:", "')--"])
async def test_a_query_is_never_read_as_search_syntax(earlier_work, agent, query):
    _, reply = await agent.attempt("search_tasks", query=query)
    assert not reply.startswith("Unexpected")


async def test_notes_and_queue_items_are_searched_too(agent, project):
    project.put("_notes/deploy.md", "# Deploying\n\nFlush the zebra cache first.\n")
    project.cli("queue", "add", "chores", "Rename the zebra module")
    reply = await agent.call("search_tasks", query="zebra")
    assert "Flush the zebra" in reply
    assert "Rename the zebra" in reply
