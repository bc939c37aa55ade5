import json
from urllib.parse import quote

import pytest
from mcp import MCPError, types

pytestmark = pytest.mark.anyio

PROMPT = types.PromptReference(type="ref/prompt", name="plan")


async def read(agent, path=""):
    [content] = (await agent.client.read_resource(f"taskflow://tasks{path}")).contents
    return content


async def complete(agent, reference, name, typed):
    return (await agent.client.complete(reference, {"name": name, "value": typed})).completion


async def test_the_list_of_tasks_is_json_and_follows_the_files(project, agent):
    assert "taskflow://tasks" in [resource.uri for resource in (await agent.client.list_resources()).resources]
    assert json.loads((await read(agent)).text) == []
    assert not project.store.exists()

    project.put("auth/login/INVESTIGATION.md", "# Slow login")

    [task] = json.loads((await read(agent)).text)
    assert (task["id"], task["title"], task["phase"]) == ("auth/login", "Slow login", "plan")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("task_id", ["login", "auth/login/retry", "ログイン 100% #1"])
async def test_a_file_of_a_task_reads_as_it_is_stored(project, mode, task_id):
    async with project.connect(mode=mode) as agent:
        await agent.prepare(task_id, "Step")

        for file, kind in (("SOLUTION_PLAN.md", "text/markdown"), ("CHECKLIST.json", "application/json")):
            for spelling in (quote(task_id), quote(task_id, safe="")):
                content = await read(agent, f"/{spelling}/{file}")
                assert (content.text, content.mime_type) == (project.text(f"{task_id}/{file}"), kind)


@pytest.mark.parametrize(
    "path",
    [
        *("/login", "/gone/INVESTIGATION.md", "/login/CHECKLIST.json", "/login/private.txt"),
        *("/../INVESTIGATION.md", "/%2E%2E/INVESTIGATION.md", "/login/..%2Fconfig.toml", "/a%00/TASK.json"),
    ],
)
async def test_nothing_but_the_files_of_a_task_can_be_read(project, agent, path):
    await agent.plan("login")
    for name in ("login/private.txt", "../INVESTIGATION.md", "config.toml"):
        project.put(name, "# Not for reading")

    with pytest.raises(MCPError) as refusal:
        await read(agent, path)
    assert refusal.value.code == types.INVALID_PARAMS


async def test_ids_and_file_names_are_completed(agent):
    for task_id in ("auth", "auth/login", "billing"):
        await agent.plan(task_id)
    [template] = (await agent.client.list_resource_templates()).resource_templates
    resource = types.ResourceTemplateReference(type="ref/resource", uri=template.uri_template)

    assert (await complete(agent, PROMPT, "task_id", "AU")).values == ["auth", "auth/login"]
    assert (await complete(agent, resource, "task_id", "auth/")).values == ["auth/login"]
    assert (await complete(agent, resource, "file", "sol")).values == ["SOLUTION_PLAN.md"]
    assert (await complete(agent, PROMPT, "colour", "")).values == []


async def test_completion_keeps_to_the_hundred_values_that_the_protocol_allows(project, agent):
    for number in range(101):
        project.put(f"task-{number}/INVESTIGATION.md", "")

    completion = await complete(agent, PROMPT, "task_id", "")

    assert (len(completion.values), completion.total, completion.has_more) == (100, 101, True)


async def test_a_missing_resource_has_the_older_revisions_own_code(project):
    async with project.connect(mode="legacy") as agent:
        with pytest.raises(MCPError) as refusal:
            await read(agent, "/gone/INVESTIGATION.md")

    assert refusal.value.code == -32002
