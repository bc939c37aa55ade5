import pytest
from support.people import run_as_printed

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
async def stale_task(agent):
    await agent.prepare("t", "Warm it", status="done")
    await agent.call("edit_document", task_id="t", document="investigation", old_text="cold", new_text="very cold")


async def test_a_person_is_told_how_to_complete_a_stale_task(project):
    run_as_printed(project.cli("complete", "t", status=1))

    assert "Completed" in project.cli("complete", "t")


async def test_without_a_document_it_confirms_all_that_are_stale_or_flagged(project, agent):
    await agent.call("flag_document", task_id="t", document="investigation", reason="It is warm.")

    assert "It was flagged as wrong: It is warm." in project.cli("confirm", "t")

    assert "No document of 't' is stale or flagged" in project.cli("confirm", "t")
    assert "Completed" in await agent.call("complete_task", task_id="t")
