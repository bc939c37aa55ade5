"""Finding plans, and what becomes of their documents."""

import pytest
from importing import plans
from importing.plans import FILES, KIRO, OPENSPEC, SPEC_KIT


def test_a_spec_kit_feature_becomes_a_task_and_the_report_accounts_for_every_checkbox(project):
    plans.write(project.root, SPEC_KIT)
    before = plans.contents(project.root / "specs")

    report = project.cli("import", SPEC_KIT)

    assert report.splitlines()[1:] == [
        "Imported specs/001-gift-cards (spec-kit feature) as '001-gift-cards'",
        "  INVESTIGATION.md: from spec.md, research.md",
        "  SOLUTION_PLAN.md: from plan.md",
        "  CHECKLIST.json: from tasks.md",
        "  tasks.md: 6 checkboxes, 6 items (5 pending, 1 done), 0 left out, "
        "as well as 1 line of text outside the steps",
        "    Text outside the steps: line 17",
        "  plan.md: 1 checkbox, kept as text in SOLUTION_PLAN.md",
        "  Not imported: checklists/requirements.md (2 checkboxes)",
        "Next: Have an agent work through the open items.",
    ]
    investigation = project.text("001-gift-cards/INVESTIGATION.md")
    assert investigation.startswith(FILES[SPEC_KIT]["spec.md"])
    assert investigation.endswith(FILES[SPEC_KIT]["research.md"])
    assert project.text("001-gift-cards/SOLUTION_PLAN.md") == FILES[SPEC_KIT]["plan.md"]
    assert project.json("001-gift-cards/TASK.json")["title"] == "Gift cards"
    assert plans.contents(project.root / "specs") == before
    project.cli("check")


def test_an_openspec_change_brings_its_requirements_along(project):
    project.cli("import", plans.write(project.root, OPENSPEC))

    investigation = project.text("add-coupons/INVESTIGATION.md")
    assert "Customers ask for coupons" in investigation
    assert "One coupon for each order" in investigation


def test_a_project_folder_gives_all_its_plans_and_nothing_else(project):
    for folder in FILES:
        plans.write(project.root, folder)
    plans.write(project.root, "openspec/specs/checkout", {"spec.md": "# Checkout\n"})
    plans.write(project.root, "openspec/changes/archive/2026-01-05-old", FILES[OPENSPEC])
    plans.write(project.root, "node_modules/other/specs/001-theirs", FILES[SPEC_KIT])
    plans.write(project.root, ".", {"README.md": "- [ ] A roadmap\n", "launch.md": "- [ ] Tell everyone\n"})

    report = project.cli("import", ".")

    assert plans.task_ids(project) == ["001-gift-cards", "add-coupons", "launch", "wish-list"]
    assert "Passed over the finished changes in openspec/changes/archive." in report
    assert "4 plans: 4 imported, 0 already imported, 0 failed." in report
    assert "as 'old'" in project.cli("import", "openspec/changes/archive")


@pytest.mark.parametrize(("folder", "kind"), [(SPEC_KIT, "spec-kit"), (OPENSPEC, "OpenSpec"), (KIRO, "Kiro")])
def test_a_plan_outside_the_project_is_known_by_its_files_and_leaves_no_path(project, tmp_path, folder, kind):
    path = plans.write(tmp_path, "downloads/copy", FILES[folder])

    assert f"({kind} " in project.cli("import", f"{path}/tasks.md")
    assert project.json("copy/TASK.json")["imported"]["source"] == "copy"
    assert not any(b"downloads" in content for content in plans.contents(project.store / "copy").values())


@pytest.mark.anyio
async def test_a_change_without_a_design_can_be_worked_on(project, agent):
    report = project.cli("import", plans.write(project.root, OPENSPEC, {"design.md": None}))

    assert "SOLUTION_PLAN.md: from tasks.md" in report
    project.cli("check")
    assert "1.2 Check its date" in await agent.call("claim_checklist_item", task_id="add-coupons", agent="a")


def test_a_single_file_is_the_plan_and_the_checklist(project):
    text = "# Faster search\n\nAdd an index.\n\n- [x] Measure\n- [ ] Add the index\n"
    plans.write(project.root, "docs", {"Faster search.md": text})

    report = project.cli("import", "docs/Faster search.md")

    assert "INVESTIGATION.md: only a note" in report
    project.cli("check")
    assert project.text("faster-search/SOLUTION_PLAN.md") == text
    assert plans.statuses(project, "faster-search") == {"Measure": "done", "Add the index": "pending"}


def test_a_spec_without_steps_gets_no_checklist(project):
    report = project.cli("import", plans.write(project.root, KIRO, {"tasks.md": None}))

    assert "CHECKLIST.json: missing, since tasks.md is absent or empty" in report
    assert not (project.store / "wish-list/CHECKLIST.json").exists()


@pytest.mark.parametrize("path", ["notes", "notes/prose.md", "notes/picture.png", "nowhere"])
def test_a_path_without_a_plan_is_told_what_was_looked_for(project, path):
    plans.write(project.root, "notes", {"prose.md": "No steps.\n```\n- [ ] An example\n```\n", "picture.png": b"\x89"})

    message = project.cli("import", path, status=1)

    assert all(name in message for name in ("spec-kit", "OpenSpec", "Kiro", "tasks.md", "- [ ]"))
    assert not project.store.exists()


def test_a_dry_run_reports_the_same_and_writes_nothing(project):
    plans.write(project.root, KIRO)
    project.commit()
    before = plans.contents(project.root)

    preview = project.cli("import", KIRO, "--dry-run")

    assert plans.contents(project.root) == before
    assert preview.replace("Would import", "Imported") in project.cli("import", KIRO)


def test_each_import_is_one_line_of_the_audit_log(project):
    plans.write(project.root, KIRO)
    plans.write(project.root, SPEC_KIT)

    project.cli("import", ".")

    assert [(line["tool"], line["source"], line["task_id"], line["created"]) for line in project.log()] == [
        ("import", "cli", task_id, [task_id]) for task_id in ("wish-list", "001-gift-cards")
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"design.md": "Größe".encode("latin-1")}, "design.md, line 1: the text is not UTF-8"),
        ({"tasks.md": "<<<<<<< ours\n- [ ] A\n=======\n- [x] A\n>>>>>>> theirs\n"}, "conflict markers"),
        ({"tasks.md": "- [ ] Again\n" * 5_001}, "5,001 steps; the limit is 5,000"),
        ({"requirements.md": "word " * 300_000, "bugfix.md": "word " * 300_000}, "INVESTIGATION.md has"),
    ],
    ids=["encoding", "conflict", "too many steps", "too large together"],
)
def test_a_broken_plan_costs_only_itself(project, files, cause):
    plans.write(project.root, KIRO, files)
    plans.write(project.root, SPEC_KIT)

    report = project.cli("import", ".", status=1)

    assert cause in report
    assert "2 plans: 1 imported, 0 already imported, 1 failed." in report
    assert plans.task_ids(project) == ["001-gift-cards"]


def test_a_link_to_another_kind_of_file_is_not_copied_into_the_store(project):
    plans.write(project.root, KIRO, {"design.md": None})
    (project.root / "private.txt").write_text("Not for the repository")
    (project.root / KIRO / "design.md").symlink_to(project.root / "private.txt")

    assert "design.md is a link" in project.cli("import", KIRO, status=1)
    assert not project.store.exists()
