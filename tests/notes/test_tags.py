import anyio
import pytest

pytestmark = pytest.mark.anyio


async def test_adding_and_removing_a_tag_can_be_repeated_in_any_letter_case(project, agent):
    project.put("_notes/n.md", "Text")
    odd = 'a: "b", #é'

    for tag in ("auth", "AUTH", odd):
        note = await agent.data("notes_add_tag", note_id="n", tag=tag)
    assert note["tags"] == ["auth", odd]
    for tag in ("Auth", "auth"):
        assert (await agent.data("notes_remove_tag", id="N.md", tag=tag))["tags"] == [odd]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\ufeff# T\r\nText", '\ufeff---\r\ntags: ["new"]\r\n---\r\n# T\r\nText'),
        ("---\n# Why\nby:   me\n---\nText", '---\n# Why\nby:   me\ntags: ["new"]\n---\nText'),
        ("---\ntags:\n- a\n\n# Why\nby: me\n---\n", '---\ntags: ["a", "new"]\n\n# Why\nby: me\n---\n'),
        ("---\r\né: 😀\r\ntags: [a] # Why\r\n---", '---\r\né: 😀\r\ntags: ["a", "new"] # Why\r\n---'),
        ("---\ntags:\nby: me\n---\n", '---\ntags: ["new"]\nby: me\n---\n'),
    ],
)
async def test_tagging_changes_nothing_else_in_the_file(project, agent, before, after):
    project.put("_notes/n.md", before)

    await agent.call("notes_add_tag", note_id="n", tag="new")

    assert project.text("_notes/n.md") == after


@pytest.mark.parametrize("front_matter", ["tags: [", "{by: me}", "all: &all [a]\ntags: *all"])
async def test_front_matter_that_tagging_would_damage_is_left_alone(project, agent, front_matter):
    project.put("_notes/n.md", text := f"---\n{front_matter}\n---\n")

    assert "_notes/n.md" in await agent.refusal("notes_add_tag", note_id="n", tag="new")
    assert project.text("_notes/n.md") == text


async def test_a_missing_note_or_tag_is_refused_with_what_to_give(project, agent):
    project.put("_notes/sessions.md", "Text")

    assert "note_id" in await agent.refusal("notes_add_tag", tag="a")
    assert "'sessions'" in await agent.refusal("notes_add_tag", tag="a", note_id="session")
    assert "not found" in await agent.refusal("notes_add_tag", tag="a", note_id="../_notes/sessions")
    assert "tag" in await agent.refusal("notes_add_tag", tag=" ", note_id="sessions")


async def test_tags_added_at_the_same_time_are_all_kept(project, agent):
    project.put("_notes/n.md", "Text")

    async def add(tag):
        async with project.connect("notes") as other:
            await other.call("notes_add_tag", note_id="n", tag=tag)

    async with anyio.create_task_group() as group:
        for tag in "abcdef":
            group.start_soon(add, tag)

    assert sorted((await agent.data("notes_list"))["notes"][0]["tags"]) == list("abcdef")
