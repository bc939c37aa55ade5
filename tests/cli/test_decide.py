import pytest
from support.people import run_as_printed, set_check

pytestmark = pytest.mark.anyio


async def test_complete_takes_several_tasks_through_the_same_gate(agent, project):
    await agent.prepare("open", "a")
    await agent.prepare("finished", "a", status="done")
    reply = project.cli("complete", "open", "finished", "-m", "Shipped", status=1)
    assert "Not done: 'a'" in reply
    assert "Completed 'finished'" in reply
    lines = [(e["source"], e["tool"], e["task_id"], "error" in e) for e in project.log()[-2:]]
    assert lines == [("cli", "complete", "open", True), ("cli", "complete", "finished", False)]


async def test_force_is_recorded_with_what_it_passed_over_and_the_task_stays_closed(agent, project):
    await agent.prepare("t", "a")
    set_check(project, "touch ran", trusted=False)
    project.cli("complete", "t", "--force")
    closed = project.json("t/TASK.json")["closed"]
    assert (closed["forced"], closed["overridden"]) == (True, ["Not done: 'a'.", "Check 'tests' was not run."])
    assert project.log()[-1]["arguments"]["force"] is True
    assert not (project.root / "ran").exists()
    assert "Forced." in await agent.call("resume_task", task_id="t")
    run_as_printed(await agent.refusal("claim_checklist_item", task_id="t", agent="ada"))
    await agent.call("claim_checklist_item", task_id="t", agent="ada")


def test_drop_needs_a_reason(project):
    project.put("t/INVESTIGATION.md", "Why")
    project.cli("drop", "t", status=2)
    project.cli("drop", "t", "-m", "Superseded")
    assert project.json("t/TASK.json")["status"] == "dropped"


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
async def test_trust_shows_the_commands_and_takes_only_yes_for_an_answer(agent, project, answer):
    project.put("t/TASK.json", "{}")
    set_check(project, "make hidden\r\x1b[2Kmake test", trusted=False)
    shown = project.cli("trust", stdin=answer, status=1)
    assert "make hidden" in shown
    assert "\x1b" not in shown
    assert "not trusted" in await agent.refusal("complete_task", task_id="t")


async def test_every_change_is_logged_as_from_the_command_line(agent, project):
    await agent.plan("t")
    set_check(project, "true", trusted=False)
    project.cli("trust", "--yes")
    changes = [
        "approve t",
        "reject t -m No",
        "restore t plan 1",
        "drop t -m No",
        "reopen t",
        "archive t",
        "unarchive t",
    ]
    for change in changes:
        project.cli(*change.split())
    logged = [(entry["tool"], entry["task_id"]) for entry in project.log() if entry["source"] == "cli"]
    assert logged == [("trust", None), *((change.split()[0], "t") for change in changes)]
