"""Queue files as people type them."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from queues.harness import complete, take, take_all

pytestmark = pytest.mark.anyio

FILES = {
    "bullets": ("- [ ] a\n* [ ] b\n+ [ ] c\n1. [ ] d\n2) [ ] e\n", ["a", "b", "c", "d", "e"]),
    "ticked": ("- [x] a\n- [X] b\n  - [ ] under b\n- [ ] c\n", ["c"]),
    "prose": ("# Title\nProse\n- [ ] a\nProse\n7. [ ] b\n## More\n- group\n  - [ ] c\n", ["a", "b", "c"]),
    "sub-items": ("- [ ] a\n  more\n\n\t- [ ] sub\n\n- [ ] b\n", ["a\n  more\n\n\t- [ ] sub", "b"]),
    "fences": ("```md\n- [ ] no\n```\n~~~\n- [ ] no\n~~~\n````\n```\n- [ ] no\n````\n- [ ] a\n", ["a"]),
    "fence in an item": ("- [ ] a\n  ```\n  - [ ] no\n  ```\n- [ ] b\n", ["a\n  ```\n  - [ ] no\n  ```", "b"]),
    "fence left open": ("- [ ] a\n  ```\n- [ ] b\n", ["a\n  ```", "b"]),
    "comments": ("<!--\n- [ ] no\n-->\n<!-- - [ ] no -->\n- [ ] a\n", ["a"]),
    "windows": ("\ufeff- [ ] a\r\n  more\r\n- [ ] b", ["a\n  more", "b"]),
    "slips": ("-[ ] a\n- [] b\n - [ ] c  \n- [ ]d\n", ["a", "b", "c", "d"]),
    "pasted": ("-\xa0[\xa0]\xa0a\n\xa0\xa0more\n", ["a\n\xa0\xa0more"]),
    "no checkboxes": ("- [ ]\n- [ ](link)\n- []int is a type\nSee - [ ] here\n", []),
}


@pytest.mark.parametrize(("text", "items"), FILES.values(), ids=FILES)
async def test_the_open_items_are_handed_out_in_order_and_each_can_be_completed(agent, queue, text, items):
    queue.put(text)

    assert await take_all(agent) == items
    assert queue.text == text
    for left, item in reversed(list(enumerate(items))):
        assert (await complete(agent, item))["open"] == left


OTHER = ["", "# Title", "Prose", "- [X] Done\n  - [ ] Its part", "```\n- [ ] Code\n```", "<!--\n- [ ] Old\n-->", "---"]
DETAILS = ["", "\n   more é", "\n\t- [ ] sub\n\n\t  text", "\n  ~~~\n  - [ ] code\n  ~~~", "  "]
ITEMS = st.tuples(st.sampled_from(["-", "*", "+", "1.", "12)"]), st.sampled_from(DETAILS))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    blocks=st.lists(ITEMS | st.sampled_from(OTHER), max_size=8),
    bom=st.sampled_from(["", "\ufeff"]),
    has_last_newline=st.booleans(),
    random=st.randoms(use_true_random=True),
)
async def test_all_that_is_not_moved_stays_byte_for_byte(project, queue, blocks, bom, has_last_newline, random):
    shutil.rmtree(queue.folder, ignore_errors=True)
    parts = [
        block if isinstance(block, str) else f"{block[0]} [ ] Item {n}{block[1]}" for n, block in enumerate(blocks)
    ]
    parts = [f"{part}\n".replace("\n", random.choice(["\n", "\r\n"])) for part in parts]
    if parts and not has_last_newline:
        parts[-1] = parts[-1].rstrip("\r\n")
    queue.put(bom + "".join(parts))
    items = [n for n, block in enumerate(blocks) if not isinstance(block, str)]

    async with project.connect("queues") as agent:
        for n in random.sample(items, len(items)):
            await complete(agent, f"Item {n}")
            parts[n] = ""
            assert queue.text == bom + "".join(parts)
            assert f"- [x] Item {n}{blocks[n][1].rstrip()}\n  - Completed DATE\n" in queue.archive


@pytest.mark.parametrize(
    ("before", "added"),
    [("", "- [ ] a\n  b\n"), ("\ufeff", "- [ ] a\n  b\n"), ("\ufeff# T\r\n- [ ] z", "\r\n- [ ] a\r\n  b\r\n")],
)
async def test_an_item_is_appended_on_a_line_of_its_own_with_the_line_ends_of_the_file(agent, queue, before, added):
    queue.put(before)

    await agent.call("add_queue_item", category="Simple", text="- [ ] a\nb")

    assert queue.text == before + added


async def test_an_item_is_not_added_where_an_open_fence_would_hide_it(agent, queue):
    queue.put("```\n")

    assert "code fence" in await agent.refusal("add_queue_item", category="simple", text="a")
    assert queue.text == "```\n"


@pytest.mark.parametrize(("category", "text"), [("../up", "a"), (".hidden", "a"), (" ", "a"), ("nul", "a"), ("s", " ")])
async def test_a_bad_category_or_an_empty_item_creates_no_file(project, agent, category, text):
    await agent.refusal("add_queue_item", category=category, text=text)

    assert list(project.root.rglob("*.md")) == []


@pytest.mark.parametrize(
    ("content", "cause"), [("- [ ] é".encode("utf-16"), "UTF-8"), (b"x" * (2**21 + 1), "limit")], ids=["utf-16", "big"]
)
async def test_a_file_that_cannot_be_read_is_named_with_the_cause(agent, queue, content, cause):
    queue.put(content)

    refusal = await agent.refusal("next_queue_item", category="simple")

    assert "tasks/simple.md" in refusal
    assert cause in refusal


@pytest.mark.parametrize("unit", ["- [ ] " + "word " * 40 + "\n", " ", "`", "-", "[ ]"], ids=lambda unit: unit[:5])
async def test_a_file_of_the_largest_size_works_whatever_it_repeats(agent, queue, unit):
    rest = "Prose\n" + unit * (2_000_000 // len(unit))
    queue.put(f"- [ ] a\n{rest}")

    await complete(agent, await take(agent))

    assert queue.text == rest
