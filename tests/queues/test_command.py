"""`taskflow queue`"""

import pytest
from queues.harness import take

pytestmark = pytest.mark.anyio


def test_listing_or_promoting_in_a_project_without_queues_creates_nothing(project):
    assert project.cli("queue", "list") == "No open items.\n"
    project.cli("queue", "promote", "simple", status=1)

    assert list(project.root.iterdir()) == []


async def test_added_items_reach_agents_and_the_list_shows_which_are_held(project, agent, queue):
    project.cli("queue", "add", "simple", "Add", "badges")
    project.cli("queue", "add", "simple.md", "Fix the typo")

    assert await take(agent) == "Add badges"
    rows = [" ".join(line.split()) for line in project.cli("queue", "list").splitlines()]
    assert rows[1:] == ["simple held Add badges", "simple Fix the typo"]
    assert [line["tool"] for line in project.log()] == ["queue add", "queue add", "next_queue_item"]


def test_a_broken_file_does_not_hide_the_other_categories(project, queue):
    queue.put("- [ ] a\n")
    queue.put(b"\xff", "tasks/broken.md")

    broken, simple = project.cli_data("queue", "list")

    assert "tasks/broken.md" in broken["problem"]
    assert simple == {"category": "simple", "items": [{"text": "a", "held": False}]}


async def test_promotion_makes_a_task_of_the_whole_item_and_archives_it(project, agent, queue):
    queue.put("- [ ] Rework login\n  Sessions expire early.\n- [ ] b\n- [ ] c\n")

    assert "rework-login" in project.cli("queue", "promote", "simple")
    project.cli("queue", "promote", "simple", "c", "--id", "auth/c")

    assert "Sessions expire early." in await agent.call("resume_task", task_id="rework-login")
    assert queue.text == "- [ ] b\n"
    assert "Promoted to task 'auth/c'" in queue.archive


@pytest.mark.parametrize("arguments", [["--id", "../out"], ["no such item"]])
def test_a_promotion_that_is_refused_leaves_the_item(project, queue, arguments):
    queue.put("- [ ] a\n")

    project.cli("queue", "promote", "simple", *arguments, status=1)

    assert queue.text == "- [ ] a\n"
