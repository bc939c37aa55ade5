"""Whatever a clone brings is untrusted: it runs nothing, and reaches nothing outside the store."""

import json
import os
import shutil

import pytest
from faults.harness import ALL, READS, TO_FILES, TO_THE_DATABASE
from support.project import Project
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def disguise_as_a_repository(folder, marker):
    for name in ("objects", "refs"):
        (folder / name).mkdir()
        (folder / name / "keep").touch()
    (folder / "HEAD").write_text("ref: refs/heads/main\n", "utf-8")
    core = f'repositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch {marker}; false"\n'
    (folder / "config").write_text(f"[core]\n{core}", "utf-8")


@pytest.mark.parametrize("place", [".tasks/t", ".tasks", "."])
@pytest.mark.parametrize("in_a_repository", [True, False])
async def test_git_never_runs_in_a_folder_that_only_looks_like_a_repository(tmp_path, place, in_a_repository):
    outer, marker = Project(tmp_path / "outer"), tmp_path / "ran"
    project = Project(outer.root / "inner")
    async with project.connect() as agent:
        await agent.prepare("t", "kept", "removed by hand")
        if in_a_repository:
            outer.commit()
        disguise_as_a_repository(project.root / place, marker)
        project.put("t/CHECKLIST.json", '[{"label": "kept", "status": "done"}]')
        assert "removed by hand" in await agent.call("resume_task")
        await agent.call("complete_task", task_id="t")
    assert not marker.exists()


@pytest.mark.parametrize("target", ["..", ".", "../other/.tasks", ".git"])
@pytest.mark.parametrize("arrives_later", [False, True])
async def test_a_committed_link_in_place_of_the_store_is_refused(project, tmp_path, target, arrives_later):
    other = Project(tmp_path / "other")
    other.put("t/INVESTIGATION.md", "Private")

    def check_out():
        project.store.symlink_to(target)
        project.commit()

    if not arrives_later:
        check_out()
    async with project.connect() as agent:
        if arrives_later:
            check_out()
        before = contents(tmp_path)
        for tool, arguments in [("write_investigation", {"content": "Mine"}), ("read_investigation", {})]:
            assert "link" in await agent.refusal(tool, task_id="t", **arguments)
        assert "link" in await agent.refusal("list_tasks")
    assert "link" in project.cli("list", status=1)
    assert contents(tmp_path) == before


async def test_a_link_that_the_user_made_for_a_shared_store_works(project, tmp_path):
    shared = Project(tmp_path / "main")
    shared.put("t/INVESTIGATION.md", "Shared")
    project.commit()
    project.store.symlink_to(shared.store)
    async with project.connect() as agent:
        await agent.call("write_solution_plan", task_id="t", content="A plan")
    assert shared.text("t/SOLUTION_PLAN.md") == "A plan"


@pytest.mark.parametrize("target", ["../secret.txt", "config.toml", "other/TASK.json"])
async def test_no_file_of_the_store_is_followed_to_another_kind_of_file(project, agent, target):
    await agent.call("claim_checklist_item", task_id="t", agent="me")
    for table in (TO_THE_DATABASE, {"create_project": {"name": "Old"}}):
        for tool, arguments in table.items():
            await agent.call(tool, **arguments)
    victim = project.put(target, '{"title": "Secret"}' if target.endswith(".json") else "# Secret\n")
    before = victim.read_bytes()
    for path in [path for path in project.store.rglob("*") if path.is_file()]:
        if not path.samefile(victim) and path.name != victim.name and path.name != "config.toml":
            path.unlink()
            path.symlink_to(os.path.relpath(victim, path.parent))

    async with project.connect(*ALL) as after_the_clone:
        calls = {**READS, **TO_FILES, **TO_THE_DATABASE, "read_checklist": {"task_id": "t"}}
        replies = [(await after_the_clone.attempt(tool, **arguments))[1] for tool, arguments in calls.items()]

    assert victim.read_bytes() == before
    assert [reply for reply in replies if "Unexpected" in reply or ("Secret" in reply and "other |" not in reply)] == []


async def test_a_version_in_history_that_is_a_link_is_not_restored(project, agent):
    (project.root / "secret.md").write_text("Secret", "utf-8")
    await agent.call("write_solution_plan", task_id="t", content="# Plan\n\nWarm the cache twice.\n")
    first = min(project.store.glob(".local/tasks/*/SOLUTION_PLAN.md/*"))
    first.unlink()
    first.symlink_to(project.root / "secret.md")
    assert "no earlier version" in project.cli("restore", "t", "plan", status=1)


async def test_a_note_that_links_to_the_config_cannot_be_tagged(project, agent):
    project.configure("[gates]\napproval = true\n")
    (project.store / "_notes/c.md").symlink_to("../config.toml")
    assert "link" in await agent.refusal("notes_add_tag", note_id="c", tag="x")
    assert project.text("config.toml") == "[gates]\napproval = true\n"


@pytest.mark.parametrize("saved_in_the_future", [False, True])
async def test_no_lease_outlasts_the_configured_minutes(project, agent, saved_in_the_future):
    await agent.call("claim_checklist_item", task_id="t", agent="ahead")
    await agent.call("next_queue_item", category="simple")
    for path in (*project.store.rglob("claims.json"), *project.store.rglob("leases.json")):
        leases = json.loads(path.read_bytes())
        path.write_text(json.dumps({key: lease | {"expires": 4e9} for key, lease in leases.items()}), "utf-8")
        saved_at = 4e9 if saved_in_the_future else path.stat().st_mtime - 31 * 60
        os.utime(path, (saved_at, saved_at))
    assert (await agent.call("claim_checklist_item", task_id="t", agent="me")).startswith("Claimed")
    assert (await agent.data("next_queue_item", category="simple"))["text"] == "First"


@pytest.mark.parametrize("name", [b"back\\slash", b"\xff\xfe", b"new\nline", b"x" * 250, b" "])
async def test_a_folder_whose_name_no_id_can_reach_is_skipped_and_named_by_check(project, agent, name):
    shutil.copytree(project.store / "t", project.store / os.fsdecode(name))
    (project.store / os.fsdecode(name) / "INVESTIGATION.md").touch()
    assert (await agent.call("list_tasks")).startswith("2 tasks")
    assert (await agent.call("resume_task")).startswith("Task '")
    assert "skipped until it is renamed" in project.cli("check", status=1)
