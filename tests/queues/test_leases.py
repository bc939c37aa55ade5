import json

import anyio
import pytest
from queues.harness import complete, take, take_all

pytestmark = pytest.mark.anyio


async def test_parallel_servers_do_each_item_once_and_lose_none_that_is_added_meanwhile(project, queue):
    items = [f"Item {n}" for n in range(30)] + ["Twin"] * 3
    queue.put("".join(f"- [ ] {item}\n" for item in items))
    done, ready, everyone = [], [], anyio.Event()

    async def work(name):
        async with project.spawn() as agent:
            ready.append(name)
            if len(ready) == 3:
                everyone.set()
            await everyone.wait()
            await agent.call("add_queue_item", category="simple", text=name)
            while text := await take(agent):
                assert "already_completed" not in await complete(agent, text)
                done.append(text)

    async with anyio.create_task_group() as group:
        for name in "ABC":
            group.start_soon(work, name)

    archived = [line.removeprefix("- [x] ") for line in queue.archive.splitlines() if line.startswith("-")]
    assert sorted(done) == sorted(archived) == sorted([*items, *"ABC"])
    assert queue.text == ""


async def test_a_lease_outlives_its_server_and_edits_to_the_file(project, agent, queue):
    queue.put("- [ ] a\n")
    async with project.connect("queues") as other:
        assert await take(other) == "a"
    queue.put("# Title\n- [ ] first\n* [ ] a\n  with details\n")

    assert await take_all(agent) == ["first"]
    assert "Other agents hold" in await agent.call("next_queue_item", category="simple")


async def test_an_item_whose_lease_ran_out_is_handed_out_again_with_a_warning(project, agent, queue):
    project.configure("[claims]\nminutes = 5\n")
    queue.put("- [ ] a\n")
    assert (await agent.data("next_queue_item", category="simple"))["lease_minutes"] == 5
    (path,) = project.store.glob(".local/**/leases.json")
    path.write_text(json.dumps({key: old | {"expires": 0} for key, old in json.loads(path.read_bytes()).items()}))

    again = await agent.data("next_queue_item", category="simple")

    assert again["text"] == "a"
    assert "handed out before" in again["warning"]


async def test_an_item_that_was_ticked_by_hand_leaves_no_lease_for_the_next_of_its_name(agent, queue):
    queue.put("- [ ] a\n")
    await take(agent)
    queue.put("- [x] a\n")
    await complete(agent, "a")

    queue.put("- [ ] a\n")

    assert await take(agent) == "a"
