import pytest
from support.notion import PNG, mention, new_id, plain, rich, unknown_block
from support.refining import results

pytestmark = pytest.mark.anyio


def mentions(count):
    return [mention("page", {"id": new_id()}) for _ in range(count)]


def backups(project):
    return [path.read_text() for path in project.store.glob(".local/notion/*")]


@pytest.mark.parametrize("kind", ["bookmark", "embed", "link_preview"])
async def test_a_rewrite_that_would_destroy_a_block_is_refused_even_if_it_repeats_the_tag(agent, notion, kind):
    page = notion.add_page(tags=["rewrite"], body=f"Old\n\t{(block := unknown_block(kind))}")

    text = await agent.refusal("update_task", task_id=page.id, description=f"New\n{block}", remove_tags=["rewrite"])

    assert kind.replace("_", " ") in text
    assert notion.writes == []
    await agent.call("update_task", task_id=page.id, append_description="More")
    assert block in page.body


@pytest.mark.parametrize("form", ["![Mock-up [2]]({})", '<pdf src="{}">Spec</pdf>'])
async def test_a_rewrite_that_would_lose_an_uploaded_file_is_refused(agent, notion, form):
    page = notion.add_page(body=form.format(notion.host(PNG)))

    assert "uploaded file" in await agent.refusal("update_task", task_id=page.id, description=f"New\n{page.body}")
    assert notion.writes == []


@pytest.mark.parametrize(
    "body",
    [
        "At <unknown>, line 1",
        f"```html\n{unknown_block('embed')}\n```",
        f"`{unknown_block('embed')}`",
        "![Logo](https://example.invalid/logo.png)",
        '<callout icon="!">\n\t<mention-user url="x"/> said so\n</callout>\n\\<synced_block\\>',
    ],
    ids=["prose", "code block", "inline code", "external image", "layout"],
)
async def test_text_that_only_looks_like_such_a_block_is_rewritten(agent, project, notion, body):
    page = notion.add_page(body=body)

    await agent.call("update_task", task_id=page.id, description="New")

    assert (page.body, backups(project)) == ("New", [])
    assert page.comments[0].endswith(body)


@pytest.mark.parametrize("how", [None, 403, 429, 500], ids=["child page", "403", "429", "500"])
async def test_a_rewrite_that_did_not_happen_leaves_no_comment(agent, notion, how):
    page = notion.add_page(body="Old" if how else '<page url="x">Child</page>')
    notion.fail("PATCH", how, times=4)

    await agent.refusal("update_task", task_id=page.id, description="New")

    assert page.comments == []


async def test_an_old_description_that_reaches_no_comment_is_in_a_named_file(agent, project, notion):
    page = notion.add_page(body="Old")
    notion.fail("POST comments", 529, times=4)

    _, text = await agent.attempt("update_task", task_id=page.id, description="* New")

    assert ".tasks/.local/notion/" in text
    assert (page.body, backups(project)) == ("- New", ["Old"])


async def test_a_block_added_during_a_wait_stops_the_rewrite(agent, notion):
    page, block = notion.add_page(body="Old"), unknown_block("bookmark")
    notion.fail("PATCH", 429, meanwhile=lambda: setattr(page, "body", block))

    await agent.refusal("update_task", task_id=page.id, description="New")

    assert page.body == block


@pytest.mark.parametrize("field", ["description", "append_description"])
async def test_an_edit_made_during_a_wait_is_not_lost(agent, notion, field):
    page = notion.add_page(Description=[rich("Old")])
    notion.fail("PATCH", 429, meanwhile=lambda: page.values.update(Description=[rich("Edited")]))

    await agent.call("update_task", task_id=page.id, **{field: "New"})

    assert "Edited" in plain(page.values["Description"]) + "".join(page.comments)


async def test_an_addition_keeps_a_link_to_another_page(agent, notion):
    page = notion.add_page(Description=[rich("the design", link := f"/{new_id().replace('-', '')}")])

    await agent.call("update_task", task_id=page.id, append_description="More")

    assert page.values["Description"] == [rich("the design", f"https://www.notion.so{link}"), rich("\n\nMore")]


async def test_an_addition_keeps_every_mention(agent, notion):
    items = [*mentions(30), mention("custom_emoji", {"id": new_id()}), rich("The end")]
    page, notion.page_size = notion.add_page(Description=items), 10

    await agent.call("update_task", task_id=page.id, append_description="More")

    assert page.values["Description"] == [*items, rich("\n\nMore")]


async def test_a_rewrite_sees_and_keeps_the_text_past_25_mentions(agent, notion):
    page = notion.add_page(tags=["rewrite"], Description=[*mentions(30), rich("The end")])

    assert (await results(agent))[0]["description"].endswith("The end")
    await agent.call("update_task", task_id=page.id, description="New")
    assert page.comments[0].endswith("The end")


@pytest.mark.parametrize(("count", "how"), [(100, None), (1, 400), (1, 404)])
async def test_an_addition_goes_to_the_body_if_notion_will_not_take_the_property_back(agent, notion, count, how):
    page = notion.add_page(Description=(items := mentions(count)))
    notion.fail(f"PATCH pages/{page.id}$", how)

    reply = await agent.data("update_task", task_id=page.id, append_description="More")

    assert "body" in reply["note"]
    assert (page.values["Description"], page.body) == (items, "More")


@pytest.mark.parametrize("tag", ["meeting-notes", "synced_block", "synced_block_reference", "next-years-block"])
async def test_a_rewrite_of_a_block_that_may_hold_more_than_its_text_is_refused(agent, notion, tag):
    page = notion.add_page(body=f'Old\n<{tag} url="x">\n\tWhat we agreed\n</{tag}>')

    text = await agent.refusal("update_task", task_id=page.id, description="New")

    assert tag.replace("-", " ").replace("_", " ") in text
    assert notion.writes == []


@pytest.mark.parametrize("field", ["description", "append_description"])
async def test_a_large_write_is_sent_once_and_waited_for(agent, notion, field):
    page = notion.add_page(body="Old")
    notion.fail("GET async_tasks", 500)

    await agent.call("update_task", task_id=page.id, **{field: (text := "A line.\n" * 2_000)})

    assert page.body.endswith(text)
    assert [request.body["allow_async"] for request in notion.seen("PATCH .*/markdown")] == [True]


@pytest.mark.parametrize(("lost", "cause"), [(0, "delete child pages"), (4, "may yet be saved")])
async def test_a_large_write_that_fails_or_is_lost_sight_of_keeps_the_tag(agent, notion, lost, cause):
    page = notion.add_page(tags=["rewrite"], body='<page url="x">Child</page>')
    notion.fail("GET async_tasks", 429, times=lost)

    text = await agent.refusal("update_task", task_id=page.id, description="Word " * 2_000, remove_tags=["rewrite"])

    assert cause in text
    assert (len(notion.writes), page.tags) == (1, ["rewrite"])


@pytest.mark.parametrize("applied", [True, False])
async def test_a_rewrite_that_gets_no_answer_is_not_sent_again(agent, project, notion, applied):
    page = notion.add_page(body="Old")
    notion.fail("PATCH", "drop", applied=applied)

    failed, _ = await agent.attempt("update_task", task_id=page.id, description="* New")

    assert (failed, len(notion.seen("PATCH .*/markdown"))) == (not applied, 1)
    assert "".join(page.comments if applied else backups(project)).endswith("Old")
