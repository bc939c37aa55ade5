import shutil

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("document", "file", "edited"),
    [
        ("investigation", "t/INVESTIGATION.md", "By hand"),
        ("plan", "t/SOLUTION_PLAN.md", "By hand"),
        ("checklist", "t/CHECKLIST.json", '[{"label": "By hand", "status": "done"}]'),
    ],
)
async def test_a_hand_edit_can_be_seen_and_undone_and_is_not_lost_by_that(agent, project, document, file, edited):
    await agent.prepare("t", "a")
    original = project.text(file)
    project.put(file, edited)
    assert f"+{edited}" in project.cli("diff", "t", document)
    project.cli("restore", "t", document)
    assert project.text(file) == original
    versions = project.cli_data("history", "t", document)
    assert [(v["version"], v["current"]) for v in versions] == [(1, False), (2, False), (3, True)]
    project.cli("restore", "t", document, "2")
    assert "By hand" in project.text(file)


async def test_any_two_versions_can_be_compared(agent, project):
    await agent.plan("t")
    for text in ("Second", "Third"):
        await agent.call("write_solution_plan", task_id="t", content=text)
    assert len(project.cli("history", "t").splitlines()) == 5
    assert project.cli_data("diff", "t", "SOLUTION_PLAN.md", "3", "2")["diff"].endswith("-Third\n+Second")
    assert "only 1 to 3" in project.cli("restore", "t", "plan", "9", status=1)
    assert "no earlier version" in project.cli("diff", "t", "investigation", status=1)


async def test_restoring_a_plan_makes_the_checklist_stale_and_a_checklist_needs_approval(agent, project):
    await agent.plan("t")
    await agent.call("write_solution_plan", task_id="t", content="Second")
    await agent.call("write_checklist", task_id="t", checklist=[])
    assert "CHECKLIST.json is stale" in project.cli("restore", "t", "plan")
    project.configure("[gates]\napproval = true")
    assert "not approved" in project.cli("restore", "t", "checklist", "1", status=1)


async def test_a_document_of_a_deleted_task_can_be_brought_back(agent, project):
    await agent.plan("t")
    shutil.rmtree(project.store / "t")
    project.cli("restore", "t", "investigation")
    assert "The cache is cold." in project.text("t/INVESTIGATION.md")
