import json

import pytest
from support.people import run_as_printed

from taskflow.model.errors import Refused
from taskflow.model.status import Status, check_transition

pytestmark = pytest.mark.anyio

TABLE = {
    "not_started": "in_progress blocked done dropped",
    "in_progress": "paused blocked partial_done done dropped",
    "paused": "in_progress blocked partial_done done dropped",
    "blocked": "not_started in_progress dropped",
    "partial_done": "in_progress done dropped",
    "done": "in_progress",
    "dropped": "in_progress",
}


@pytest.mark.parametrize("current", TABLE)
def test_a_status_changes_only_as_the_table_allows(current):
    for wanted in TABLE:
        if wanted in (current, *TABLE[current].split()):
            check_transition(Status(current), Status(wanted))
        else:
            with pytest.raises(Refused, match=f"from {current} to {wanted}"):
                check_transition(Status(current), Status(wanted))


@pytest.mark.parametrize("outcome", ["done", "dropped"])
@pytest.mark.parametrize("current", TABLE)
async def test_closing_a_task_obeys_the_table_and_a_refusal_shows_the_way(agent, project, current, outcome):
    project.put("t/TASK.json", json.dumps({"status": current}))
    refused, reply = await agent.attempt("complete_task", task_id="t", outcome=outcome, summary="So")
    assert refused == (outcome not in (current, *TABLE[current].split()))
    if refused:
        run_as_printed(reply)
        await agent.call("complete_task", task_id="t", outcome=outcome, summary="So")
    assert project.json("t/TASK.json")["status"] == outcome


@pytest.mark.parametrize(
    ("stored", "shown"),
    [(None, "in_progress"), ("not_started", "in_progress"), ("done", "in_progress"), ("Partial Done", "partial_done")],
)
async def test_the_status_shown_follows_the_files_and_reading_never_writes(agent, project, stored, shown):
    await agent.prepare("t", "a")
    project.put("t/TASK.json", json.dumps({"status": stored}))
    assert f"Status: {shown}" in await agent.call("resume_task")
    assert (await agent.call("list_tasks", status=shown)).startswith("1 task")
    assert project.json("t/TASK.json") == {"status": stored}


async def test_a_record_of_a_newer_format_is_never_rewritten(agent, project):
    project.put("t/TASK.json", '{"format": 2}')
    assert "Upgrade" in await agent.refusal("complete_task", task_id="t", outcome="dropped", summary="So")
    assert "Fix" not in await agent.call("resume_task", task_id="t")
    assert project.text("t/TASK.json") == '{"format": 2}'
