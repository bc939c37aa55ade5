"""A server that dies while it moves an item. The kernel ends it at the first file that is too long."""

import sys

import pytest
from mcp import MCPError
from queues.harness import complete, take
from support.servers import posix_only, spawn_after

pytestmark = [pytest.mark.anyio, posix_only]

FRAGILE = "import signal, taskflow.cli.serve as s; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); s.main()"
LONG = "x" * 200_000 + "\n"


async def die_completing(project, text):
    async with spawn_after(project, "ulimit -c 0; ulimit -f 100", sys.executable, "-c", FRAGILE) as doomed:
        with pytest.raises(MCPError):
            await complete(doomed, text, notes="First try")


@pytest.mark.parametrize("twin", ["", "- [ ] a\n"])
async def test_a_retry_after_a_death_between_the_two_files_moves_the_item_once(project, agent, queue, twin):
    queue.put(f"- [ ] a\n{twin}{LONG}")
    await die_completing(project, "a")
    assert (queue.text, queue.archive.count("[x] a")) == (f"- [ ] a\n{twin}{LONG}", 1)

    await complete(agent, "a", notes="Second try")

    assert (queue.text, queue.archive) == (twin + LONG, "- [x] a\n  - Completed DATE: First try\n")


async def test_an_item_that_reached_the_archive_is_not_handed_out_again(project, agent, queue):
    queue.put(f"- [ ] a\n- [ ] b\n{LONG}")
    await die_completing(project, "a")

    assert await take(agent) == "b"
    assert (await complete(agent, "a"))["already_completed"]
    assert (queue.text, queue.archive.count("[x] a")) == (f"- [ ] b\n{LONG}", 1)


async def test_completing_a_similar_item_is_not_mistaken_for_the_retry(project, agent, queue):
    queue.put(f"- [ ] Fix\n  this\n- [ ] Fix\n  that\n{LONG}")
    await die_completing(project, "Fix\n  this")

    await complete(agent, "Fix\n  that")

    assert (queue.text, queue.archive.count("[x] Fix")) == (LONG, 2)


async def test_a_death_before_the_archive_leaves_a_recurring_item_open(project, agent, queue):
    queue.put("- [ ] a\n")
    queue.put(f"- [x] a\n{LONG}", "complete/simple.md")
    await die_completing(project, "a")

    await complete(agent, await take(agent))

    assert (queue.text, queue.archive.count("[x] a")) == ("", 2)
