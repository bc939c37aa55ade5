"""What isn't understood is named. It is never an empty queue."""

import pytest
from hypothesis import HealthCheck, given, settings
from queues.harness import complete, take, take_all
from support.mutations import CONFLICT, mutated

from taskflow.queues.overview import overview
from taskflow.registry import open_workspace
from taskflow.workflow.finding.inspection import inspect

pytestmark = pytest.mark.anyio


async def test_optional_items_and_slips_in_the_box_are_handed_out(agent, queue):
    queue.put("- [ ]* a\n- [ ]\\* b\n- [  ] c\n- [ ]**d**\n- [x ] done\n- [x]* done\n- [-] Started\n  - [ ] e\n")

    assert await take_all(agent) == ["a", "b", "c", "**d**", "e"]
    await complete(agent, "- [ ]* a")
    assert queue.archive.startswith("- [x] a\n")


@pytest.mark.parametrize(
    "text",
    [
        *(f"\n{start} Work\n" for start in ["- [-]", "1. [~]*", "- [WIP]", "> - [ ]", "[ ]", "### [ ]", "- ☐"]),
        "\n\x1b[31m- [ ] Work\x1b[0m\n",
        "\n\ufeff- [ ] Work\n",
        "- [x] Parent\n  - [ ] Work\n",
        "- [x] Parent\n  - [-] Work\n",
        "```\n- [ ] Work\n",
    ],
)
async def test_a_box_that_is_not_handed_out_is_named(project, agent, queue, text):
    queue.put(text)

    reason = (await agent.data("next_queue_item", category="simple"))["reason"]

    assert reason.startswith("Skipped 1 line of .tasks/_queues/tasks/simple.md: line 2, ")
    assert "Work" in reason
    assert inspect(open_workspace(project.root)) == []


def test_a_person_is_told_of_skipped_lines(project, queue):
    queue.put("- [-] Started\n")

    assert "line 1, '- [-] Started'" in project.cli("queue", "list")


async def test_the_newer_format_of_mcp_tasks_is_named_as_not_read(project, agent):
    (project.root / ".mcp-tasks").mkdir()
    (project.root / ".mcp-tasks/tasks.ednl").write_text('{:id 1 :title "Add badges"}\n', encoding="utf-8")
    message = ".mcp-tasks/tasks.ednl is not read"

    assert message in await agent.refusal("next_queue_item", category="simple")
    assert project.cli("queue", "list").startswith(message)
    assert message in project.cli_data("queue", "list")[0]["problem"]
    await agent.call("add_queue_item", category="simple", text="a")
    await complete(agent, await take(agent))
    assert message in (await agent.data("next_queue_item", category="simple"))["reason"]
    project.cli("check")


@pytest.mark.parametrize("text", [CONFLICT, f"- [ ] ours\n  ```\n{CONFLICT}  ```\n"])
async def test_a_queue_with_conflict_markers_waits(project, agent, queue, text):
    queue.put(text)

    assert "tasks/simple.md, line" in project.cli("check", status=1)
    assert "conflict markers" in await agent.refusal("next_queue_item", category="simple")
    for tool in ("add_queue_item", "complete_queue_item"):
        assert "conflict markers" in await agent.refusal(tool, category="simple", text="ours")
    assert queue.text == text


async def test_conflict_markers_in_the_archive_and_the_prompt_are_named_but_an_example_is_not(project, agent, queue):
    queue.put(f"```\n{CONFLICT}```\n- [ ] a\n")
    queue.put(CONFLICT, "complete/simple.md")
    queue.put(CONFLICT, "prompts/simple.md")

    report = project.cli("check", status=1)

    assert [f"{folder}/simple.md" in report for folder in ("tasks", "complete", "prompts")] == [False, True, True]
    assert "complete/simple.md" in await agent.refusal("complete_queue_item", category="simple", text=await take(agent))


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(mutated("# Queue\n- [ ] a\n  ```\n  code\n  ```\n- [x] b\n  - [ ] c\n1. [ ]* d\n"))
async def test_taking_and_checking_answer_whatever_happens_to_a_queue(project, agent, queue, content):
    queue.put(content)

    failed, reply = await agent.attempt("next_queue_item", category="simple")

    assert not failed or "tasks/simple.md" in reply
    assert bool(inspect(open_workspace(project.root))) == failed
    assert [view["category"] for view in overview(open_workspace(project.root))] == ["simple"]
