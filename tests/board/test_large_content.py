import pytest

from taskflow.store.workspace import Workspace
from taskflow.tracker.state import activity
from taskflow.tracker.state.database import writing

pytestmark = pytest.mark.anyio

MULTIPLYING = {
    "address": f"[a]: https://example.com/{'x' * 2_000}\n\n" + "[a] " * 11_000,
    "title": f"[a]: https://example.com '{'x' * 2_000}'\n\n" + "[a] " * 11_000,
    "image": f"[a]: https://example.com/{'x' * 2_000}\n\n" + "![a] " * 11_000,
    "padded table": ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "b\n" * 250 + "\n") * 3,
}


async def test_markdown_that_multiplies_in_size_is_shown_as_typed(agent, board):
    await agent.plan("t")
    for kind, text in MULTIPLYING.items():
        await agent.call("write_solution_plan", task_id="t", content=text)
        page = board.text("/tasks/t")
        assert len(page) < 200_000, kind
        assert '<pre class="source">' in page, kind


def test_sync_gives_all_of_a_long_activity_newest_first(project, board):
    with writing(Workspace(project.root)) as database:
        for n in range(100_000):
            activity.record(database, "created", str(n))

    assert [row["id"] for row in board.sync()["activity"]] == list(range(100_000, 0, -1))
