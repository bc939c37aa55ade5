"""What a task may be called, and that no name or link leads out of the store."""

import unicodedata

import pytest
from support.servers import posix_only

pytestmark = pytest.mark.anyio

MALFORMED = ["", " ", ".", "..", "../x", "a/../../x", "a//b", "a/", ".local", "a/.git", "a\\b", "a\0", "a\nb"]
UNPORTABLE = ["CON", "a/nul.txt", "a:b", "C:/x", "a?", "a*", 'a"', "a|b", "a.", "a ", " a", "a/GIT~1"]
RESERVED = ["_projects", "_queues/a", "_Notes", "_archive/a", "config.toml", "tool_actions.log.1", "a/TASK.json"]


@pytest.mark.parametrize("task_id", ["修复登录", "Ошибка", "PROJ-12 login", "auth/login", "v1.2", "#7", "a/_notes"])
async def test_a_name_in_any_script_works(project, agent, task_id):
    await agent.prepare(task_id, "a")
    assert project.json(f"{task_id}/CHECKLIST.json") == await agent.data("read_checklist", task_id=task_id)
    assert task_id in await agent.call("list_tasks")


@pytest.mark.parametrize("task_id", MALFORMED + UNPORTABLE + RESERVED, ids=repr)
async def test_a_bad_name_is_refused_and_makes_no_folder(project, agent, task_id):
    assert (await agent.refusal("write_investigation", task_id=task_id)).startswith("Invalid task id")
    assert [path.name for path in project.root.iterdir()] == [".tasks"]
    assert {path.name for path in project.store.iterdir()} == {".local", ".gitignore", "tool_actions.log"}


@posix_only
@pytest.mark.parametrize("way", ["dots", "absolute path", "folder link", "file links"])
async def test_no_tool_reaches_outside_the_store(project, agent, way):
    outside = project.root / "outside"
    contents = {"INVESTIGATION.md": "secret", "SOLUTION_PLAN.md": "secret"}
    contents["CHECKLIST.json"] = '[{"label": "secret", "status": "done"}, {"label": "a", "status": "pending"}]'
    outside.mkdir()
    (project.store / "files").mkdir(parents=True)
    (project.store / "folder").symlink_to(outside)
    for name, text in contents.items():
        (outside / name).write_bytes(text.encode())
        (project.store / "files" / name).symlink_to(outside / name)
    task_id = {"dots": "../outside", "absolute path": str(outside), "folder link": "folder", "file links": "files"}[way]

    for tool, arguments in {
        "read_investigation": {},
        "read_solution_plan": {},
        "read_checklist": {},
        "write_investigation": {"content": "x"},
        "write_solution_plan": {"content": "x"},
        "write_checklist": {"checklist": []},
        "add_checklist_item": {"task_label": "b"},
        "set_checklist_item_status": {"task_label": "a", "status": "done"},
        "remove_checklist_item": {"task_label": "a"},
    }.items():
        assert "secret" not in await agent.refusal(tool, task_id=task_id, **arguments)
    assert {path.name: path.read_bytes().decode() for path in outside.iterdir()} == contents
    assert not any(b"secret" in path.read_bytes() for path in project.store.glob(".local/**/*") if path.is_file())


@posix_only
@pytest.mark.parametrize("name", ["config.toml", ".gitignore", ".local/anything"])
async def test_a_linked_document_cannot_change_the_stores_own_files(project, agent, name):
    target = project.put(name, "# Mine\n")
    (project.store / "t").mkdir()
    (project.store / "t/INVESTIGATION.md").symlink_to(target)
    assert "link" in await agent.refusal("write_investigation", task_id="t", content="# Theirs\n")
    assert project.text(name) == "# Mine\n"


@posix_only
async def test_two_tasks_may_share_a_document_by_a_link(project, agent):
    shared = project.put("a/INVESTIGATION.md", "Old")
    (project.store / "b").mkdir()
    (project.store / "b/INVESTIGATION.md").symlink_to(shared)
    await agent.call("write_investigation", task_id="b", content="New")
    assert await agent.call("read_investigation", task_id="a") == "New"


@pytest.mark.parametrize(("task_id", "existing"), [("Auth", "auth"), ("auth/LOGIN", "login"), ("AUTH/new", "auth")])
async def test_a_name_that_differs_only_by_case_is_refused_naming_the_other(agent, task_id, existing):
    await agent.call("write_investigation", task_id="auth/login")
    assert f"'{existing}'" in await agent.refusal("write_investigation", task_id=task_id)


@pytest.mark.parametrize("task_id", ["README.md", "README.md/a"])
async def test_a_name_that_a_file_has_taken_is_refused(project, agent, task_id):
    project.put("README.md", "About these tasks")
    assert "'README.md' is a file" in await agent.refusal("write_investigation", task_id=task_id)


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
async def test_both_unicode_forms_mean_one_task(project, agent, on_disk):
    path = project.put(unicodedata.normalize(on_disk, "café/menü/INVESTIGATION.md"), "Old")
    for form in ("NFC", "NFD"):
        await agent.call("write_investigation", task_id=unicodedata.normalize(form, "café/menü"), content=form)
        assert path.read_bytes().decode() == form
    assert len(list(project.store.glob("caf*/*"))) == 1


@posix_only
@pytest.mark.parametrize("task_id", ["CON", "bug: login"])
async def test_an_existing_task_keeps_a_name_that_a_new_one_could_not_have(project, agent, task_id):
    project.put(f"{task_id}/INVESTIGATION.md", "Why")
    await agent.prepare(task_id, "a")
