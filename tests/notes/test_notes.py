import anyio
import pytest

pytestmark = pytest.mark.anyio


async def found(agent, query):
    return [note["id"] for note in (await agent.data("notes_search", query=query))["notes"]]


async def test_a_note_is_a_markdown_file_that_the_next_server_finds_and_no_task(project, agent):
    note = await agent.data("notes_create", title="Sessions expire", body="After 15 minutes.")

    assert note == {"id": "sessions-expire", "title": "Sessions expire", "tags": [], "body": "After 15 minutes."}
    assert project.text("_notes/sessions-expire.md") == "# Sessions expire\n\nAfter 15 minutes.\n"
    assert (await agent.call("list_tasks")).startswith("No tasks")
    async with project.connect("notes") as later:
        assert (await later.data("notes_list"))["notes"] == [note]


async def test_notes_never_replace_each_other_or_leave_their_folder(project, agent):
    async def create(title):
        await agent.call("notes_create", title=title, body="")

    async with anyio.create_task_group() as group:
        for title in ["Same", "Same", "same", "../../out", "???", "CON"]:
            group.start_soon(create, title)

    assert [path.parent.name for path in project.root.rglob("*.md")] == ["_notes"] * 6
    assert "title" in await agent.refusal("notes_create", title=" ", body="Text")


async def test_search_needs_every_word_and_puts_titles_first(project, agent):
    project.put("_notes/a.md", "# Deploys\n\nWarm the cache first.")
    project.put("_notes/b.md", "---\ntags: [gotcha]\n---\n# The cache\n\nIt is cold.")

    assert await found(agent, "CACH") == ["b", "a"]
    assert await found(agent, "cache gotcha") == ["b"]
    assert await found(agent, "cache nothing") == []


async def test_the_list_is_paged_and_short_and_search_gives_the_whole_text(project, agent):
    for n in range(51):
        project.put(f"_notes/{n:02}.md", f"{'word ' * 200}end{n:02}")

    first = await agent.data("notes_list")
    (last,) = (await agent.data("notes_list", cursor=first["next_cursor"]))["notes"]

    assert (first["total"], len(first["notes"]), last["file"]) == (51, 50, ".tasks/_notes/50.md")
    assert len(last["body"]) < 300
    assert (await agent.data("notes_search", query="end50"))["notes"][0]["body"].endswith("end50")


@pytest.mark.parametrize(
    ("text", "title", "tags", "body"),
    [
        ("Just text", "My note", [], "Just text"),
        ("\ufeff\r\n## Title\r\n\r\nText\r\n", "Title", [], "Text"),
        ("---\ntitle: 2024\ntags: a, b c\n---\nText", "2024", ["a", "b c"], "Text"),
        ("---\nTags:\n  - no\n  - 1.10\n---\n# Title", "Title", ["no", "1.10"], ""),
        ("---\ntitle: ~\ntags: null\n---\n", "My note", [], ""),
        ("---\nProse\n---\n", "My note", [], "---\nProse\n---"),
    ],
)
async def test_a_file_dropped_in_by_hand_is_a_note(project, agent, text, title, tags, body):
    project.put("_notes/My note.md", text)

    assert (await agent.data("notes_list"))["notes"] == [{"id": "My note", "title": title, "tags": tags, "body": body}]


async def test_a_broken_note_says_so_and_hides_no_other(project, agent):
    for name, content in {"a": b"\xff", "b": "---\ntags: [\n---\nFindable", "c": "Fine"}.items():
        project.put(f"_notes/{name}.md", content)

    a, b, c = (await agent.data("notes_list"))["notes"]

    assert ("UTF-8" in a["problem"], "YAML" in b["problem"], c["body"]) == (True, True, "Fine")
    assert await found(agent, "findable") == ["b"]
