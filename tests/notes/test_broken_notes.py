"""One broken note costs that note only."""

import pytest
from hypothesis import HealthCheck, given, settings
from support.mutations import CONFLICT, mutated

from taskflow.registry import open_workspace
from taskflow.workflow.finding.inspection import inspect

pytestmark = pytest.mark.anyio

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(5))
BROKEN = {
    "aliased key": f"---\n{ALIASES}*a5 : 1\n---\n",
    "aliased tags": f"---\na: &a {'x' * 5_000}\ntags: [{'*a,' * 3_000}]\n---\n",
    "no such character": '---\ntitle: "\\U00110000"\n---\n',
    "half a character": '---\ntitle: "\\ud800"\n---\n',
    "long number": f"---\n%YAML 1.{'1' * 5_000}\n---\n",
    "conflict": f"# Title\n{CONFLICT}",
}


@pytest.mark.parametrize("text", BROKEN.values(), ids=BROKEN)
async def test_a_broken_note_is_named_and_left_alone(project, agent, text):
    project.put("_notes/a.md", text)
    project.put("_notes/b.md", f'---\ntitle: "\\ud83d\\ude00"\n---\n```\n{CONFLICT}```')

    broken, fine = (await agent.data("notes_list"))["notes"]

    assert "_notes/a.md" in broken["problem"]
    assert (fine["title"], fine.get("problem")) == ("😀", None)
    assert "_notes/a.md" in project.cli("check", status=1)
    assert "_notes/a.md" in await agent.refusal("notes_add_tag", note_id="a", tag="x")
    assert project.text("_notes/a.md") == text


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(mutated('---\ntitle: "Sessions"\ntags:\n  - "auth"\n  - &t gotcha\nalso: [*t]\n---\nText\n'))
async def test_listing_checking_and_tagging_answer_whatever_happens_to_a_note(project, agent, content):
    project.put("_notes/a.md", content)
    project.put("_notes/b.md", "Fine")

    changed, fine = (await agent.data("notes_list"))["notes"]

    assert fine["body"] == "Fine"
    assert bool(inspect(open_workspace(project.root))) == ("problem" in changed)
    failed, reply = await agent.attempt("notes_add_tag", note_id="a", tag="x")
    assert not failed or "_notes/a.md" in reply
