import pytest
from queues.harness import Queue


@pytest.fixture
async def agent(project):
    async with project.connect("workflow", "queues") as connected:
        yield connected


@pytest.fixture
def queue(project):
    return Queue(project.store / "_queues")
