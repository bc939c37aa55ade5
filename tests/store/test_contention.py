"""An acknowledged write is never lost to another writer."""

import asyncio

import pytest

pytestmark = pytest.mark.anyio


async def test_eight_servers_add_25_items_each_to_one_checklist(project, agent):
    everyone = asyncio.Barrier(8)

    async def work(server):
        async with project.spawn() as writer:
            await everyone.wait()
            for number in range(25):
                await writer.call("add_checklist_item", task_id="t", task_label=f"{server}-{number}")
            # Longer than any buffer, so that unguarded log lines would interleave.
            await writer.call("write_investigation", task_id=f"own-{server}", content=str(server) * 300_000)
            await writer.data("read_checklist", task_id="t")

    await agent.prepare("t")
    async with asyncio.TaskGroup() as servers:
        for server in range(8):
            servers.create_task(work(server))
    labels = [item["label"] for item in project.json("t/CHECKLIST.json")]
    assert sorted(labels) == sorted(f"{server}-{number}" for server in range(8) for number in range(25))
    assert len(project.log()) == 3 + 8 * 27


async def test_one_server_takes_50_calls_at_once(project):
    labels = [str(number) for number in range(50)]
    async with project.spawn() as agent:
        await agent.prepare("t")
        await asyncio.gather(*(agent.call("add_checklist_item", task_id="t", task_label=label) for label in labels))
        await asyncio.gather(*(agent.set_item("t", label, "done", notes=label) for label in labels))
    stored = sorted(project.json("t/CHECKLIST.json"), key=lambda item: int(item["label"]))
    assert stored == [{"label": label, "status": "done", "notes": label} for label in labels]
    assert len(project.log()) == 103


async def test_of_many_who_add_one_label_exactly_one_succeeds(project, agent):
    await agent.prepare("t")
    replies = await asyncio.gather(
        *(agent.attempt("add_checklist_item", task_id="t", task_label="a") for _ in range(20))
    )
    assert [failed for failed, _ in replies].count(False) == 1
    assert len(project.json("t/CHECKLIST.json")) == 1


async def test_a_reader_never_sees_half_a_document(agent):
    texts = [letter * 300_000 for letter in "abcdefgh"]

    async def write():
        for text in texts:
            await agent.call("write_investigation", task_id="t", content=text)

    await agent.call("write_investigation", task_id="t", content=texts[-1])
    writing = asyncio.create_task(write())
    while not writing.done():
        assert await agent.call("read_investigation", task_id="t") in texts
    await writing
