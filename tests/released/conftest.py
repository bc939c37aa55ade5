import pytest
from released.stored import unpack


@pytest.fixture
def released(project):
    """A project with a copy of the store that release 1.0.0 wrote. generate.py shows what is in it."""
    return unpack(project)


@pytest.fixture
async def agent(released):
    async with released.connect("all") as connected:
        yield connected
