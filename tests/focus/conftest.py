import pytest
from focus.harness import in_memory


@pytest.fixture
async def focused(project):
    async with in_memory(project) as connected:
        yield connected
