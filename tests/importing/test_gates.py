"""An imported task is neither approved nor proved, and meets the same gates as any other."""

import shutil

import pytest
from importing import plans
from importing.plans import KIRO
from proof.harness import PYTEST, Work

pytestmark = pytest.mark.anyio

TASK = "wish-list"
FIX = {
    "design.md": "Take the absolute value, and mention it in `notes.py`.\n",
    "tasks.md": "- [x] 1. Find the cause\n- [ ] 2. Fix it\n  - In `app.py`\n",
}


async def test_approval_is_still_needed_and_keeps_the_imported_progress(project, agent):
    project.configure("[gates]\napproval = true\n")

    report = project.cli("import", plans.write(project.root, KIRO))

    imported = plans.statuses(project)
    assert imported["1.1 Add the table"] == "done"
    assert "The plan is not approved" in report
    assert "not approved" in await agent.refusal("claim_checklist_item", task_id=TASK, agent="a")
    project.cli("approve", TASK)
    assert plans.statuses(project) == imported
    assert "Claimed item '1.2 Add the queries'" in await agent.call("claim_checklist_item", task_id=TASK, agent="a")


async def test_required_sections_and_notes_stop_the_work_and_not_the_import(project, agent):
    project.configure('[gates]\nrequire_notes = true\ninvestigation_sections = ["Root cause"]\n')

    report = plans.import_steps(project, "- [x] Done elsewhere\n")

    assert "needs text under these headings: 'Root cause'" in report
    assert "Root cause" in await agent.refusal("complete_task", task_id=TASK)
    project.configure("[gates]\nrequire_notes = true\n")
    assert "Done without notes: 'Done elsewhere'" in await agent.refusal("complete_task", task_id=TASK)


async def test_the_definition_of_done_ends_an_imported_checklist_too(project, agent):
    project.put("_templates/done.md", "- [ ] Update the changelog\n")

    report = plans.import_steps(project, "- [x] Done elsewhere\n")

    assert "From the project's definition of done: 'Update the changelog'" in report
    assert plans.statuses(project) == {"Done elsewhere": "done", "Update the changelog": "pending"}
    assert "Not done: 'Update the changelog'" in await agent.refusal("complete_task", task_id=TASK)


async def test_a_change_to_the_imported_plan_makes_the_checklist_stale(project, agent):
    project.cli("import", plans.write(project.root, KIRO))

    project.put(f"{TASK}/SOLUTION_PLAN.md", "Another way.")

    assert "CHECKLIST.json is stale" in await agent.refusal("claim_checklist_item", task_id=TASK, agent="a")


async def test_a_plan_with_every_step_ticked_is_not_proved(project, agent):
    Work(project, agent, PYTEST).configure(more='[gates]\nproof = "require"')
    project.commit()

    plans.import_steps(project, "- [x] Done elsewhere\n")

    assert "No source changed" in await agent.refusal("complete_task", task_id=TASK)


async def prove(work, *, claims=True):
    agent = work.agent
    if claims:
        assert "In `app.py`" in await agent.call("claim_checklist_item", task_id=TASK, agent="a")
    work.add_failing_test()
    await work.red(TASK)
    work.fix()
    await agent.set_item(TASK, "2. Fix it", "done", notes="The new test passes.")
    await agent.call("complete_task", task_id=TASK)
    proof = work.project.json(f"{TASK}/TASK.json")["closed"]["proof"]
    assert (proof["verdict"], proof["concerns"]) == ("proved", [])
    assert set(proof["files"]) - {PYTEST.tests} == {"app.py"}


async def test_an_imported_task_is_proved_although_other_work_came_in_between(project):
    async with project.spawn() as agent:
        work = Work(project, agent, PYTEST)
        work.configure(more='[gates]\nproof = "require"')
        plans.write(project.root, KIRO, FIX)
        plans.write(project.root, plans.SPEC_KIT)
        project.commit()
        project.cli("import", ".")
        work.write("notes.py", "UNRELATED = True\n")
        project.commit("Other work")

        await prove(work)


async def test_a_deleted_task_of_the_same_id_does_not_lend_its_baseline(project, agent):
    work = Work(project, agent, PYTEST)
    project.commit()
    await work.investigate(TASK)
    shutil.rmtree(project.store / TASK)
    work.write("notes.py", "UNRELATED = True\n")

    project.cli("import", plans.write(project.root, KIRO, FIX))

    await prove(work, claims=False)
