import json

import pytest
from markdown_it import MarkdownIt
from proof.harness import PYTEST
from support.project import Project

pytestmark = pytest.mark.anyio

BREAKOUT = "1. x\n```\n# Verdict\n<!-- <b>y</b> ![i](u) \\`<i>` `a``<u>` \n\n---\n> **z**"


async def test_a_clone_shows_the_proof_and_whether_the_code_has_changed_since(work, tmp_path):
    await work.begin()
    work.project.cli("reject", "t", "-m", "Say more.")
    work.project.cli("approve", "t")
    work.fix()
    await work.finish(summary="Sizes are positive.")
    work.project.commit()
    work.project.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    (clone.root / "report.xml").touch()

    text = clone.cli("summary")

    for part in (
        "## Size",
        "It is negative.",
        "absolute value",
        "- [x] Fix",
        "`app.py`",
        "test_negative",
        "size(-2) == 2",
        "Say more.",
    ):
        assert part in text
    assert text.startswith("## Size\n\n**Verdict: proved.**")
    assert "Approved by" in text
    assert "The code is the same" in text
    (clone.root / "other.py").touch()
    assert "Other work has changed the code" in clone.cli("summary")
    (clone.root / "app.py").write_text(PYTEST.buggy)
    assert "out of date:** `app.py` changed" in clone.cli("summary")


def test_stored_text_cannot_leave_its_place(project):
    proof = {
        "verdict": "checked",
        "explanation": BREAKOUT,
        "unproved_reason": BREAKOUT,
        "concerns": [{"kind": BREAKOUT, "message": BREAKOUT}],
        "files": {BREAKOUT: ""},
        "failure": {"check": BREAKOUT, "at": "", "output": BREAKOUT},
    }
    record = {
        "title": BREAKOUT,
        "description": BREAKOUT,
        "status": "done",
        "change_request": {"plan": "", "by": BREAKOUT, "at": BREAKOUT, "reason": BREAKOUT},
        "closed": {"at": "", "summary": BREAKOUT, "proof": proof},
    }
    project.put("_archive/t/TASK.json", json.dumps(record))

    blocks = MarkdownIt().parse(project.cli("summary", "t"))

    kinds = [token.type for block in blocks for token in (block, *(block.children or ()))]
    assert (kinds.count("heading_open"), kinds.count("fence")) == (1, 1)
    assert not {"html_inline", "html_block", "image", "link_open", "hr", "blockquote_open", "ordered_list_open"} & {
        *kinds
    }


async def test_an_open_task_shows_how_far_it_is(project, agent):
    await agent.prepare("t", *(f"Step {n}" for n in range(30)))

    text = project.cli("summary")

    assert "- [ ] Step 7\n- and 22 more" in text
    assert "The task is open, in the implement phase." in text


async def test_a_summary_mentions_nobody(agent, project):
    await agent.prepare("t", "Use @property, not `@cache`, as me@example.invalid does")
    assert "Use @&#8288;property, not `@cache`, as me@example.invalid does" in project.cli("summary", "t")


async def test_it_describes_every_task_of_the_branch_and_none_that_was_merged(project, agent):
    async def complete(task):
        await agent.prepare(task, f"Step of {task}", status="done")
        await agent.call("complete_task", task_id=task)
        project.commit()

    await complete("merged")
    project.git("checkout", "-b", "fix")
    assert "No task was begun or closed on this branch" in project.cli("summary", status=1)
    await complete("first")
    await complete("second")
    await agent.call("write_investigation", task_id="third", content="# Still open")
    project.cli("archive", "--done")

    text = project.cli("summary")

    assert ["merged" in text, "of first" in text, "of second" in text, "Still open" in text] == [
        False,
        True,
        True,
        True,
    ]
    assert [task["id"] for task in project.cli_data("list")] == ["third"]


async def test_the_record_of_a_small_fix_is_short_and_folded_in_reviews(work):
    work.project.cli("init")
    await work.do({"app.py": PYTEST.fixed, PYTEST.tests: work.failing_tests})

    assert len(work.project.text("t/TASK.json").splitlines()) < 30
    assert work.project.git("check-attr", "linguist-generated", ".tasks/t/TASK.json").endswith(": set\n")
