import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow.text import markdown

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("content", [None, "", "# Bug\n\n## Cause\n<!-- fill in -->\n\n---\n"])
async def test_a_document_without_text_is_written_with_a_warning(agent, content):
    for tool in ("write_investigation", "write_solution_plan"):
        assert "has no text below its headings" in await agent.call(tool, task_id="t", content=content)


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("## Root cause\nCold.", True),
        ("\ufeff### 2. **ROOT CAUSE**:\r\n- Cold.\r\n", True),
        ("Root cause\n---\nCold.", True),
        ("## Root cause\n### Detail\n```\ncold\n```", True),
        ("The root cause is cold.", False),
        ("## Root cause\n\n## Next\nText", False),
        ("## Root cause\n<!-- to do -->\n-\n", False),
        ("```\n## Root cause\nCold.\n```", False),
    ],
)
async def test_the_plan_waits_for_text_in_the_required_sections(agent, project, text, passes):
    project.configure('[gates]\ninvestigation_sections = ["Root cause"]')
    warned = "'Root cause'" in await agent.call("write_investigation", task_id="t", content=text)
    refused, reply = await agent.attempt("write_solution_plan", task_id="t", content="How")
    assert warned == refused == ("'Root cause'" in reply) == (not passes)


async def test_the_checklist_waits_for_the_sections_of_the_plan(agent, project):
    project.configure('[gates]\nplan_sections = ["Plan", "Risks"]')
    await agent.plan("t")
    assert "headings: 'Risks'." in await agent.refusal("write_checklist", task_id="t", checklist=[])


async def test_emptying_a_section_later_holds_back_completion(agent, project):
    project.configure('[gates]\nplan_sections = ["Plan"]')
    await agent.prepare("t", "a", status="done")
    await agent.call("write_solution_plan", task_id="t", content="# Plan\n")
    await agent.call("confirm_document", task_id="t", document="checklist")
    assert "'Plan'" in await agent.refusal("complete_task", task_id="t")


DECORATED = ["🔍 {}", "{} ✅", "ℹ️ {}", "1️⃣ {}", "**🔍 2.1 {}**", "II. {}", "(a) {}", "Step 2: {}", ":mag: {}", "① {}"]
DECORATED += ["{} (likely)", "{}: a cold cache", "{} {{#cause}}", "[{}](#top)", '<a id="x"></a>{}', "2 - {}?"]


@pytest.mark.parametrize("heading", DECORATED)
async def test_a_required_heading_may_be_decorated(agent, project, heading):
    project.configure('[gates]\ninvestigation_sections = ["Root cause", "Root", "Fix"]')
    text = f"## {heading.format('Root cause')}\nCold.\n## Prefix\nWarm."
    assert "headings: 'Root', 'Fix'." in await agent.call("write_investigation", task_id="t", content=text)


@pytest.mark.parametrize(
    ("body", "is_text"),
    [
        *((body, False) for body in ["TODO", "_tbd._", "...", "…", "- [ ] TODO", "🚧 WIP", "TODO\nTBD", "???"]),
        *((body, True) for body in ["None", "TODO comments hide it", "TODO\n\nIt is cold.", "冷", "✅"]),
    ],
)
async def test_a_placeholder_alone_is_not_text(agent, project, body, is_text):
    project.configure('[gates]\ninvestigation_sections = ["Root cause"]')
    reply = await agent.call("write_investigation", task_id="t", content=f"## Root cause\n{body}")
    assert ("'Root cause'" not in reply) == is_text


@given(
    st.lists(st.sampled_from(["# Plan", "Words", "TODO", "- tbd", "1. Go", "", "===", "---", "```", "<div>", "[a]: b"]))
)
def test_the_quick_look_for_text_agrees_with_the_parser(lines):
    text = "\n".join(lines)

    assert markdown.has_text(text) == markdown.sections(text)[0].has_text
