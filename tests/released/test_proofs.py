"""A store that release 1.1.0 wrote, with proofs and item details, opens whole and loses nothing when written to."""

import json

import pytest
from released.generate_proofs import PROOFS_FILE

pytestmark = pytest.mark.anyio

FILES = json.loads(PROOFS_FILE.read_bytes())


@pytest.fixture
def released(project):
    for name, text in FILES.items():
        project.put(name, text)
    return project


async def test_everything_is_found_again(released, agent):
    assert "No problems" in released.cli("check")
    assert "proved by exit status alone" in released.cli("summary", "proved")
    assert "A refactoring." in released.cli("summary", "excused")
    resumed = await agent.call("resume_task", task_id="open")
    for fact in ("The cache is warm.", "'later'", "Second thought.", "Drop the sign.", "(after 'Fix')"):
        assert fact in resumed
    assert "installed its 3 steps" in released.cli("approve", "proposed")
    released.cli("unarchive", "shelved")
    assert (await agent.data("get_task", task_id="open"))["waits_for"] == ["shelved"]


@pytest.mark.parametrize("task", ["proved", "excused", "open", "proposed"])
async def test_a_record_that_is_saved_again_keeps_all_that_it_had(released, agent, task):
    before = released.json(f"{task}/TASK.json")
    if archived := before.pop("archived_dependencies", None):
        before["dependencies"] = archived

    await agent.call("update_task", task_id=task, priority="high")

    assert released.json(f"{task}/TASK.json") == before | {"priority": "high"}
