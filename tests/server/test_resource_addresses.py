import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("task_id", ["bug #1", "a,b&c/d", "100%#"])
async def test_a_task_id_need_not_be_escaped_in_an_address(project, agent, task_id):
    project.put(f"{task_id}/INVESTIGATION.md", "# Slow login")

    [content] = (await agent.client.read_resource(f"taskflow://tasks/{task_id}/INVESTIGATION.md")).contents

    assert content.text == "# Slow login"
