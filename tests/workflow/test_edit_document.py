import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("one two three", "two", r"\1 $&", r"one \1 $& three"),
        ("one two three", " two", "", "one three"),
        ("\ufeffone\r\ntwo\r\n", "one\ntwo", "1\n2", "\ufeff1\r\n2\r\n"),
        ("one\r\ntwo\r\n", "one", "0\n1", "0\r\n1\r\ntwo\r\n"),
    ],
)
async def test_one_passage_is_replaced_and_the_rest_is_kept(agent, project, before, old, new, after):
    await agent.plan("t")
    for document, file in [("investigation", "INVESTIGATION.md"), ("plan", "SOLUTION_PLAN.md")]:
        project.put(f"t/{file}", before)
        reply = await agent.call("edit_document", task_id="t", document=document, old_text=old, new_text=new)
        assert reply.startswith(f"Edited .tasks/t/{file}")
        assert project.text(f"t/{file}") == after


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"old_text": "The cache is could."}, "Closest lines: 'The cache is cold.'"),
        ({"old_text": "cache"}, "lines 1 and 2"),
        ({"old_text": "zz"}, "unique"),
        ({"old_text": ""}, "old_text is empty"),
        ({"new_text": "x" * 2**21}, "the limit is"),
        ({"document": "checklist"}, "item tools"),
        ({"document": "plan"}, "SOLUTION_PLAN.md not found"),
    ],
)
async def test_an_edit_that_cannot_be_made_says_why_and_changes_nothing(agent, project, change, words):
    text = "The cache is cold.\nNo cache at all, zzz\n"
    project.put("t/INVESTIGATION.md", text)
    edit = {"task_id": "t", "document": "investigation", "old_text": "cold", "new_text": "x"} | change
    assert words in await agent.refusal("edit_document", **edit)
    assert project.text("t/INVESTIGATION.md") == text
