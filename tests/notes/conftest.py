import pytest


@pytest.fixture
async def agent(project):
    async with project.connect("workflow", "notes") as connected:
        yield connected
