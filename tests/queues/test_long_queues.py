"""A long queue is parsed before the lock is taken."""

import anyio
import pytest
from queues.harness import complete, take
from support.mutations import CONFLICT

from taskflow.store.workspace import Workspace

pytestmark = pytest.mark.anyio

LONG = "".join(f"- [ ] Item {n}\n" for n in range(10_000))


async def test_a_queue_is_parsed_without_the_lock(project, agent, queue):
    queue.put(LONG + CONFLICT)

    with Workspace(project.root).lock("queues"):
        assert "line 10001" in await agent.refusal("next_queue_item", category="simple")


async def test_agents_that_change_a_long_queue_at_once_lose_nothing(agent, queue):
    queue.put(LONG)

    async def work():
        await complete(agent, await take(agent))
        await agent.call("add_queue_item", category="simple", text="New")

    async with anyio.create_task_group() as group:
        for _ in range(3):
            group.start_soon(work)

    assert queue.text == LONG[LONG.index("- [ ] Item 3") :] + "- [ ] New\n" * 3
    assert queue.archive.count("- [x]") == 3
