"""Every replaced version can be had back."""

import pytest
from support.people import run_as_printed
from support.servers import posix_only

pytestmark = pytest.mark.anyio


def versions(project, task_id="t"):
    return [entry["version"] for entry in project.cli_data("history", task_id, "investigation")]


async def test_versions_by_agents_and_by_hand_are_all_kept(project, agent):
    await agent.call("write_investigation", task_id="t", content="First")
    project.put("t/INVESTIGATION.md", "By hand\r\n")
    await agent.call("write_investigation", task_id="t", content="Last")
    for version, text in zip(versions(project), ["First", "By hand\r\n", "Last"], strict=True):
        project.cli("restore", "t", "investigation", str(version))
        assert project.text("t/INVESTIGATION.md") == text


async def test_the_last_hundred_replaced_versions_are_kept(project, agent):
    for number in range(105):
        await agent.call("write_investigation", task_id="t", content=str(number))
    oldest, *others = versions(project)
    assert len(others) == 100
    project.cli("restore", "t", "investigation", str(oldest))
    assert project.text("t/INVESTIGATION.md") == "4"


async def test_neither_a_repeated_write_nor_a_nested_task_adds_a_version(project, agent):
    for task_id, content in [("t", "Same"), ("t/inner", "Other"), ("t", "Same")]:
        await agent.call("write_investigation", task_id=task_id, content=content)
    assert len(versions(project)) == 1


async def test_git_sees_the_task_but_not_history_locks_or_log(project, agent):
    await agent.prepare("t", "a", status="in-progress")
    project.put("tool_actions.log.1", "")
    project.commit()
    tracked = {name.removeprefix(".tasks/") for name in project.git("ls-files").split()}
    assert tracked - {"t/TASK.json"} == {"t/INVESTIGATION.md", "t/SOLUTION_PLAN.md", "t/CHECKLIST.json"}


async def test_the_server_carries_on_after_git_clean(project, agent):
    await agent.prepare("t", "a")
    project.commit()
    project.git("clean", "-fdx")
    await agent.set_item("t", "a", "done")
    assert len(project.log()) == 1


async def test_a_gitignore_of_the_users_own_is_left_alone(project, agent):
    project.put(".gitignore", "*\n")
    await agent.plan("t")
    assert project.text(".gitignore") == "*\n"


@posix_only
async def test_a_replaced_file_keeps_its_permissions(project, agent):
    path = project.put("t/INVESTIGATION.md", "Old")
    path.chmod(0o640)
    await agent.call("write_investigation", task_id="t", content="New")
    assert path.stat().st_mode & 0o777 == 0o640


async def test_local_state_stays_out_of_git_whatever_the_users_gitignore_says(project, agent):
    project.put(".gitignore", "tool_actions.log\n")
    await agent.prepare("t", "a", status="in-progress")
    project.commit()

    assert "t/CHECKLIST.json" in project.git("ls-files")
    assert ".local" not in project.git("ls-files")


async def test_replacing_most_of_a_text_says_how_to_get_it_back_and_revising_it_does_not(agent):
    first = "# Login\n\nThe session expires while the form is open.\n"
    await agent.call("write_investigation", task_id="bug", content=first)
    assert "Warning" not in await agent.call("write_investigation", task_id="bug", content=f"{first}Seen twice.\n")

    reply = await agent.call("write_investigation", task_id="bug", content="# Export\n\nRows go missing.\n")

    assert "replaced most" in reply
    run_as_printed(reply)
    assert (await agent.call("read_investigation", task_id="bug")).startswith(first)


async def test_swapping_two_lines_of_a_very_long_plan_is_never_shown_as_no_change(project, agent):
    lines = [f"Line {number}\n" for number in range(6000)]
    await agent.plan("t")
    for text in (lines, [*lines[:10], lines[11], lines[10], *lines[12:]]):
        await agent.call("write_solution_plan", task_id="t", content="".join(text))
    assert "too long to show in full; from line 11 on" in project.cli("diff", "t")


@pytest.mark.parametrize("tear", [lambda text: b"", lambda text: text[:3], lambda text: bytes(len(text))])
async def test_a_copy_that_power_loss_has_torn_is_never_shown_and_the_replaced_text_is_kept(project, agent, tear):
    for text in ("First text", "Second text", "Third text"):
        await agent.call("write_investigation", task_id="t", content=text)
    first, _, third = sorted(project.store.glob(".local/tasks/*/INVESTIGATION.md/*"))
    for copy in (first, third):
        copy.write_bytes(tear(copy.read_bytes()))

    assert "no version 1" in project.cli("restore", "t", "investigation", "1", status=1)
    await agent.call("write_investigation", task_id="t", content="Fourth text")
    project.cli("restore", "t", "investigation")

    assert project.text("t/INVESTIGATION.md") == "Third text"
