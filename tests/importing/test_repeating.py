"""Importing again: later, after a failure, or at the same time."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from importing import plans
from importing.plans import FILES, KIRO, OPENSPEC
from support.project import Project

CHANGED = {"tasks.md": FILES[OPENSPEC]["tasks.md"] + "- [ ] 2.2 Style the field\n"}


@pytest.mark.anyio
async def test_importing_again_keeps_the_progress_and_says_if_the_text_has_changed(project, agent):
    project.cli("import", plans.write(project.root, OPENSPEC))
    await agent.set_item("add-coupons", "1.2 Check its date", "done", notes="Tested.")
    before = plans.contents(project.store / "add-coupons")

    ticked = {"tasks.md": FILES[OPENSPEC]["tasks.md"].replace("[ ]", "[x]")}
    assert "Warning" not in project.cli("import", plans.write(project.root, OPENSPEC, ticked))
    report = project.cli("import", plans.write(project.root, OPENSPEC, CHANGED))

    assert "already imported as 'add-coupons'" in report
    assert "Its text has changed since" in report
    assert plans.task_ids(project) == ["add-coupons"]
    assert plans.contents(project.store / "add-coupons") == before


def test_a_change_that_openspec_has_archived_is_known_again(project):
    project.cli("import", plans.write(project.root, OPENSPEC))
    archived = project.root / "openspec/changes/archive/2026-03-01-add-coupons"
    shutil.move(plans.write(project.root, OPENSPEC, CHANGED), archived)

    assert "already imported as 'add-coupons'" in project.cli("import", str(archived))


def test_an_archived_task_is_not_imported_again(project):
    project.cli("import", plans.write(project.root, KIRO))
    project.cli("archive", "wish-list")

    assert "already imported as '_archive/wish-list'" in project.cli("import", KIRO)


def test_a_teammate_does_not_import_it_again(project, tmp_path):
    project.cli("import", plans.write(project.root, OPENSPEC))
    project.commit()
    project.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")

    assert "already imported" in clone.cli("import", plans.write(clone.root, OPENSPEC, CHANGED))


def test_two_plans_of_one_name_become_two_tasks_once(project, tmp_path):
    for app in ("shop", "till"):
        plans.write(tmp_path, f"apps/{app}/{KIRO}", FILES[KIRO] | {"design.md": f"For the {app}."})
    preview = project.cli("import", str(tmp_path / "apps"), "--dry-run")

    report = project.cli("import", str(tmp_path / "apps"))

    first, second = plans.task_ids(project)
    assert [project.text(f"{name}/SOLUTION_PLAN.md") for name in (first, second)] == ["For the shop.", "For the till."]
    assert "The id 'wish-list' belongs to another task." in report
    assert f"as '{second}'" in preview
    assert "0 imported, 2 already imported" in project.cli("import", str(tmp_path / "apps"))


@pytest.mark.anyio
async def test_a_task_that_has_the_name_already_is_left_alone(project, agent):
    await agent.prepare("wish-list", "Mine")
    plans.write(project.root, KIRO)

    assert "exists already" in project.cli("import", KIRO, "--id", "wish-list", status=1)
    assert "as 'wish-list-" in project.cli("import", KIRO)
    assert plans.statuses(project) == {"Mine": "pending"}


def test_an_id_imports_a_plan_anew(project):
    project.cli("import", plans.write(project.root, KIRO))

    project.cli("import", KIRO, "--id", "again")

    assert plans.task_ids(project) == ["again", "wish-list"]
    assert "Invalid task id" in project.cli("import", KIRO, "--id", "../out", status=1)


@pytest.mark.parametrize("file", ["INVESTIGATION.md", "SOLUTION_PLAN.md", "CHECKLIST.json"])
def test_an_import_that_stopped_half_way_is_finished_by_the_next(project, tmp_path, file):
    whole = Project(tmp_path / "whole")
    whole.cli("import", plans.write(whole.root, KIRO))
    obstacle = project.store / "wish-list" / file
    obstacle.mkdir(parents=True)
    project.cli("import", plans.write(project.root, KIRO), status=1)
    obstacle.rmdir()

    assert "The import was interrupted" in project.cli("show", "wish-list")
    project.cli("complete", "wish-list", status=1)
    project.cli("import", KIRO)

    assert plans.contents(project.store / "wish-list") == plans.contents(whole.store / "wish-list")


def test_two_imports_at_once_make_each_task_once(project):
    names = [f"plan-{number:02}" for number in range(30)]
    for name in names:
        plans.write(project.root, f".kiro/specs/{name}", FILES[KIRO])

    with ThreadPoolExecutor() as pool:
        reports = "".join(pool.map(lambda _: project.cli("import", ".kiro"), range(2)))

    assert plans.task_ids(project) == names
    assert reports.count("Imported ") == 30
