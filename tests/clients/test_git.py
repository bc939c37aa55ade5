"""Two people with real clones, and the merge driver between them."""

import json

import pytest
from support.people import set_check
from support.project import Project
from support.servers import posix_only

pytestmark = pytest.mark.anyio

CHECKLIST, RECORD, COMMENTS = (f"auth/log in/{file}" for file in ("CHECKLIST.json", "TASK.json", "COMMENTS.md"))
TASK = "auth/log in"
INIT = ("init", "--git", "--client", "cursor")


@pytest.fixture
async def clone(project, agent, tmp_path):
    await agent.prepare(TASK, "One", "Two", "Three")
    project.commit()
    project.cli(*INIT)
    project.commit()
    project.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.cli(*INIT)
    assert clone.git("status", "--porcelain") == ""
    return clone


@pytest.fixture
async def teammate(clone):
    async with clone.connect() as connected:
        yield connected


def pull(clone, origin, how="--no-rebase", status=0):
    origin.commit("Theirs")
    clone.commit("Ours")
    return clone.git("pull", "--no-edit", how, status=status)


def set_fields(project, **fields):
    project.put(RECORD, json.dumps(project.json(RECORD) | fields, indent=2))


def statuses(project):
    return {item["label"]: item["status"] for item in project.json(CHECKLIST)}


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
async def test_changes_to_different_items_and_fields_merge_cleanly(project, agent, clone, teammate, how):
    await agent.set_item(TASK, "One", "done")
    await agent.set_item(TASK, "Two", "pending", notes="Mind the cache.")
    await agent.call("add_checklist_item", task_id=TASK, task_label="Four")
    set_fields(project, priority="high", tags=["auth"], sprint=7)
    await teammate.set_item(TASK, "Two", "done")
    await teammate.call("add_checklist_item", task_id=TASK, task_label="Five")
    await teammate.call("remove_checklist_item", task_id=TASK, task_label="Three")
    set_fields(clone, title="Slow login", tags=["bug"])

    pull(clone, project, how)

    assert statuses(clone) == {"One": "done", "Two": "done", "Four": "pending", "Five": "pending"}
    assert clone.json(CHECKLIST)[1]["notes"] == "Mind the cache."
    merged = clone.json(RECORD)
    assert (merged["priority"], merged["title"], merged["sprint"]) == ("high", "Slow login", 7)
    assert sorted(merged["tags"]) == ["auth", "bug"]
    assert clone.git("status", "--porcelain") == ""
    assert "stale" not in await teammate.call("resume_task", task_id=TASK)


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
async def test_a_true_clash_is_a_conflict_with_markers_around_it_alone(project, agent, clone, teammate, how):
    await agent.set_item(TASK, "One", "done")
    await agent.set_item(TASK, "Three", "done")
    set_fields(project, priority="high")
    await teammate.set_item(TASK, "One", "in-progress")
    set_fields(clone, priority="low")

    pull(clone, project, how, status=1)

    assert len(clone.git("diff", "--name-only", "--diff-filter=U").splitlines()) == 2
    assert "conflict markers" in await teammate.refusal("add_checklist_item", task_id=TASK, task_label="More")
    before, rest = clone.text(CHECKLIST).split("<<<<<<< ours\n")
    clash, after = rest.split(">>>>>>> theirs\n")
    outcomes = {
        tuple(item["status"] for item in json.loads(before + side + after)) for side in clash.split("=======\n")
    }
    assert outcomes == {("done", "pending", "done"), ("in-progress", "pending", "done")}


async def test_evidence_and_comments_merge_by_union_and_finishing_twice_is_no_clash(project, agent, clone, teammate):
    for number, (side, worker) in enumerate([(project, agent), (clone, teammate)]):
        set_check(side, "exit 0")
        await worker.call("write_checklist", task_id=TASK, checklist=[{"label": "One", "status": "done"}])
        await worker.call("complete_task", task_id=TASK)
        at = f"2026-01-0{number + 1}T00:00:00Z"
        set_fields(side, closed={"at": at}, evidence=[side.json(RECORD)["evidence"][0] | {"at": at}])
        side.put(COMMENTS, f"## Person {number}\n\nLooks good.\n")

    pull(clone, project)

    assert (clone.json(RECORD)["status"], len(clone.json(RECORD)["evidence"])) == ("done", 2)
    assert clone.text(COMMENTS) == "## Person 1\n\nLooks good.\n\n## Person 0\n\nLooks good.\n"


async def test_a_merge_neither_clears_staleness_nor_carries_an_approval_to_another_plan(
    project, agent, clone, teammate
):
    await agent.call("write_solution_plan", task_id=TASK, content="Drop the cache.")
    set_fields(project, priority="high")
    await teammate.set_item(TASK, "One", "done")
    clone.cli("approve", TASK)

    pull(clone, project)

    shown = clone.cli_data("show", TASK)
    assert (shown["stale"], shown["approved"]) == (["checklist"], False)


async def test_a_task_that_both_began_gets_the_items_of_both(project, agent, clone, teammate):
    await agent.prepare("twin", "Same", "Theirs")
    await teammate.prepare("twin", "Same", "Ours")

    pull(clone, project)

    assert [item["label"] for item in clone.json("twin/CHECKLIST.json")] == ["Same", "Ours", "Theirs"]


@pytest.mark.parametrize(
    "trouble", ["a broken file", "a failing import", pytest.param("a moved program", marks=posix_only)]
)
async def test_where_the_driver_cannot_help_both_sides_still_show(
    project, agent, clone, teammate, trouble, monkeypatch, tmp_path
):
    await agent.set_item(TASK, "One", "done")
    await teammate.set_item(TASK, "One", "in-progress")
    if trouble == "a broken file":
        clone.put(CHECKLIST, clone.text(CHECKLIST).replace("]", ",]"))
    elif trouble == "a failing import":
        (tmp_path / "click.py").write_text("raise ImportError")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    else:
        driver = clone.git("config", "merge.taskflow.driver").strip()
        clone.git("config", "merge.taskflow.driver", driver.replace(" merge-driver", "-moved merge-driver"))

    pull(clone, project, status=1)

    assert all(part in clone.text(CHECKLIST) for part in ("<<<<<<<", '"done"', '"in-progress"'))


def test_registering_needs_a_repository_and_is_undone_by_remove(project):
    assert "git init" in project.cli("init", "--git", status=1)
    assert list(project.root.iterdir()) == []
    project.put(".gitattributes", "*.png binary\n")
    project.commit()
    settings = project.git("config", "--local", "--list")

    for flags in (["--dry-run"], [], ["--remove"]):
        project.cli(*INIT, *flags)
        assert (project.git("config", "--local", "--list") == settings) == bool(flags)
        assert (project.git("status", "--porcelain") == "") == bool(flags)


async def test_items_that_both_added_under_different_plans_merge_and_only_the_unseen_one_is_named(
    project, agent, clone, teammate
):
    await agent.call("write_solution_plan", task_id=TASK, content="Drop the cache.")
    await agent.call("confirm_document", task_id=TASK, document="checklist")
    await agent.call("add_checklist_item", task_id=TASK, task_label="Four")
    await teammate.call("add_checklist_item", task_id=TASK, task_label="Five")

    pull(clone, project)

    assert "another plan: 'Five'." in clone.cli("check", status=1)


async def test_a_finished_item_that_the_gate_never_saw_reopens_a_task_that_the_other_side_completed(
    project, agent, clone, teammate
):
    for label in ("One", "Two", "Three"):
        await agent.set_item(TASK, label, "done")
    await agent.call("complete_task", task_id=TASK)
    await teammate.call("add_checklist_item", task_id=TASK, task_label="Four")
    await teammate.set_item(TASK, "Four", "done")

    pull(clone, project)

    assert clone.cli_data("show", TASK)["phase"] == "review"
    await teammate.call("complete_task", task_id=TASK)
    assert clone.cli_data("show", TASK)["phase"] == "done"
