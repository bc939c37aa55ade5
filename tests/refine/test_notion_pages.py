import json

import pytest
from mcp import MCPError
from support.notion import PNG, Table, new_id, plain, rich
from support.refining import prompt, results

pytestmark = pytest.mark.anyio


async def titles(agent, **arguments):
    return [task["title"] for task in (await agent.data("query_tasks", **arguments))["tasks"]]


async def test_every_data_source_that_has_the_property_is_read(agent, notion):
    notion.tables = [Table({"Name": "title"}), *notion.tables, Table({"Name": "title", "MCP": "multi_select"})]
    for number, table in enumerate(notion.tables):
        notion.add_page(f"Page {number}", ["expand"], table=table)

    assert await titles(agent) == ["Page 1", "Page 2"]
    assert await titles(agent, status="Ready") == ["Page 1"]


async def test_rows_and_comments_are_read_past_the_first_hundred(agent, notion):
    for _ in range(205):
        notion.add_page(tags=["bug"])
    notion.add_page(tags=["expand"]).comments += [f"Comment {number}" for number in range(120)]

    (entry,) = await results(agent)

    assert entry["latest_comments"].endswith("Comment 119")


async def test_a_list_that_notion_cuts_off_says_so(agent, notion):
    notion.most_rows = 1
    for _ in range(2):
        notion.add_page(tags=["expand"])

    assert "may be more" in (await agent.data("query_tasks"))["warning"]
    assert "may be more" in (await agent.data("process_tasks"))["next"]


async def test_ids_may_lack_dashes_or_be_pasted_addresses(agent, notion, monkeypatch):
    page, view = notion.add_page(), new_id().replace("-", "")
    bare, database = page.id.replace("-", ""), f"https://www.notion.so/acme/{notion.database_id.replace('-', '')}"
    monkeypatch.setenv("NOTION_DATABASE_ID", f"{database}?v={view}")
    forms = [page.id, bare, f" {bare.upper()}\n", page.url, f"{page.url}?pvs=4#{view}", f"{database}?v={view}&p={bare}"]

    for form in [*forms, f"notion.so/Fix-cafe-{bare}/"]:
        assert (await agent.data("add_comment", task_id=form, comment=form))["id"] == page.id


@pytest.mark.parametrize("text", ["x" * 200_000, "a" + "😀" * 199_999], ids=["plain", "emoji"])
async def test_a_long_comment_is_split_at_the_limits_and_arrives_whole_once(agent, notion, text):
    page = notion.add_page()

    for _ in range(2):
        await agent.call("add_comment", task_id=page.id, comment=text)

    assert "".join(page.comments) == text


async def test_a_long_description_is_split_and_one_that_cannot_fit_changes_nothing(agent, notion):
    page = notion.add_page(Description=[rich("Old")])

    assert "limit" in await agent.refusal("update_task", task_id=page.id, description="😀" * 100_001)
    assert notion.writes == []
    await agent.call("update_task", task_id=page.id, description="a" + "😀" * 5_000)
    assert plain(page.values["Description"]) == "a" + "😀" * 5_000


@pytest.mark.parametrize("place", ["Description", "Content", "body"])
async def test_the_description_is_written_where_it_was_read(agent, notion, place):
    notion.tables[0].properties["Content"] = "rich_text"
    page = notion.add_page(tags=["rewrite"], **{place: "Old" if place == "body" else [rich("Old")]})
    assert (await results(agent))[0]["description"] == "Old"

    await agent.call("update_task", task_id=page.id, description="New")
    await agent.call("update_task", task_id=page.id, append_description="More")

    texts = {"body": page.body} | {name: plain(page.values.get(name, [])) for name in ("Description", "Content")}
    assert {name: text.split() for name, text in texts.items() if text} == {place: ["New", "More"]}
    assert page.comments[0].endswith("Old")


async def test_links_and_formatting_survive_an_addition_and_links_a_rewrite(agent, notion):
    styled = [rich("See ", bold=True), rich("the design", "https://example.invalid/design")]
    page = notion.add_page(tags=["rewrite"], Description=styled)

    await agent.call("update_task", task_id=page.id, append_description="More")
    assert page.values["Description"][:2] == styled

    assert "example.invalid/design" in (await results(agent))[0]["description"]
    await agent.call("update_task", task_id=page.id, description="New")
    assert "example.invalid/design" in page.comments[0]


@pytest.mark.parametrize(
    "state",
    [{"body": "Start", "truncated": True}, {"unknown_block_ids": [new_id()]}, {"body": '<page url="x">Child</page>'}],
)
async def test_a_rewrite_deletes_nothing_that_could_not_be_kept(agent, notion, state):
    page = notion.add_page(tags=["rewrite"])
    vars(page).update(state)

    await agent.refusal("update_task", task_id=page.id, description="New", remove_tags=["rewrite"])

    assert (page.body, page.tags) == (state.get("body", ""), ["rewrite"])


async def test_without_the_right_to_comment_the_old_description_goes_to_a_file(agent, project, notion):
    page = notion.add_page(body="Old")
    notion.rights.clear()

    reply = await agent.data("update_task", task_id=page.id, description="New")

    assert (project.root / reply["note"].split()[-1].rstrip(".")).read_text() == "Old"
    assert page.body == "New"


@pytest.mark.parametrize("kind", ["status", "select"])
async def test_status_may_be_a_status_or_a_select(agent, notion, kind):
    notion.tables[0].properties["Status"] = kind
    page, _ = notion.add_page("Moved", ["expand"]), notion.add_page("Unset", ["expand"], Status=None)

    await agent.call("update_task", task_id=page.id, status="in_progress")

    assert page.values["Status"] == "In Progress"
    assert await titles(agent, status="in progress") == ["Moved"]
    assert await titles(agent) == ["Moved", "Unset"]


async def test_a_database_needs_no_priority_and_no_status(agent, notion):
    notion.add_page(tags=["expand"], Priority="High")
    assert (await agent.data("query_tasks"))["tasks"][0]["priority"] == "High"

    notion.tables[0].properties = {"Name": "title", "MCP": "multi_select"}

    assert (await agent.data("query_tasks"))["tasks"][0]["priority"] == "Medium"
    assert len(await results(agent)) == 1
    assert "no Status property" in await agent.refusal("query_tasks", status="Ready")


async def test_fields_that_a_page_lacks_are_refused_by_name(agent, notion):
    page = notion.add_page()

    assert "title, priority" in await agent.refusal("update_task", id=page.id, title="A", priority="low", status="Done")
    assert notion.writes == []


async def test_a_page_of_another_database_is_neither_shown_nor_touched(agent, notion):
    page = notion.add_page(tags=["expand"], table=Table(notion.tables[0].properties))

    assert "configured" in await agent.refusal("add_comment", task_id=page.id, comment="Hello")
    assert "configured" in await agent.refusal("update_task", task_id=page.url, description="New")
    with pytest.raises(MCPError, match="configured"):
        await prompt(agent, "expand_task", page.id)
    assert notion.writes == []


async def test_only_images_that_notion_hosts_are_fetched_and_without_the_token(agent, notion, elsewhere):
    notion.tables[0].properties["Files"] = "files"
    attached = {"url": notion.host(PNG), "expiry_time": "2026-03-11T10:00:00.000Z"}
    page = notion.add_page(Files=[{"name": "a.png", "type": "file", "file": attached}])
    notion.add_image(notion.add_block(page.id, "toggle", {"rich_text": [], "color": "default"}), notion.host(PNG))
    notion.add_image(notion.add_block(page.id, "child_page", {"title": "Other"}), notion.host(PNG))
    notion.add_image(page.id, external := elsewhere.host(PNG), "external")
    notion.add_image(page.id, disguised := elsewhere.host(PNG))

    text, images = await prompt(agent, "expand_task", page.id)

    assert len(images) == 2
    assert external in text
    assert disguised in text
    assert ["authorization" in request.headers for request in notion.seen("GET /files")] == [False, False]


async def test_downloads_are_bounded_in_size_and_count_and_one_that_fails_is_left_out(agent, notion):
    page = notion.add_page()
    addresses = [notion.host(PNG + bytes(4_000_000)), f"{notion.url}/files/expired"]
    for address in addresses + [notion.host(PNG) for _ in range(8)]:
        notion.add_image(page.id, address)

    _, images = await prompt(agent, "expand_task", page.id)

    assert (len(images), len(notion.seen("GET /files"))) == (3, 5)


async def test_a_block_that_is_not_shared_does_not_spoil_the_prompt(agent, notion):
    page = notion.add_page()
    notion.add_image(page.id, notion.host(PNG))
    notion.add_image(block := notion.add_block(page.id, "synced_block", {"synced_from": None}), notion.host(PNG))
    notion.fail(f"GET blocks/{block}", 404)

    assert len((await prompt(agent, "expand_task", page.id))[1]) == 1


async def test_the_resources_list_the_tagged_pages_by_status(agent, notion):
    for status in ("Ready", "In Progress", "Done"):
        notion.add_page(status, ["expand"], Status=status)
        notion.add_page("Untagged", Status=status)
    expected = {"ready": ["Ready"], "in-progress": ["In Progress"], "with-mcp-tags": ["Ready", "In Progress", "Done"]}
    listed = {resource.uri for resource in (await agent.client.list_resources()).resources}

    for name, wanted in expected.items():
        (content,) = (await agent.client.read_resource(f"notion://tasks/{name}")).contents
        assert content.uri in listed
        assert content.mime_type == "application/json"
        assert [task["title"] for task in json.loads(content.text)] == wanted


async def test_without_notion_there_are_no_such_resources(agent):
    assert not [each for each in (await agent.client.list_resources()).resources if each.uri.startswith("notion:")]
