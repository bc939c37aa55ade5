import pytest
from faults.harness import ALL, furnish


@pytest.fixture
async def agent(project):
    async with project.connect(*ALL) as connected:
        await furnish(connected)
        yield connected
