import pytest

pytestmark = pytest.mark.anyio

DONE = "# Done means\n\n- [ ] Docs\n  Rewrite what is outdated.\n- [ ] Changelog\n"


@pytest.fixture(autouse=True)
def definition(project):
    project.put("_templates/done.md", DONE)


def labels(project):
    return [item["label"] for item in project.json("t/CHECKLIST.json")]


def entries(*names):
    return [{"label": name} for name in names]


@pytest.mark.parametrize(
    "text",
    [
        DONE,
        "\ufeff" + DONE.replace("\n", "\r\n"),
        "* [X] Docs\n\tRewrite what is outdated.\n\n\n1. [ ] Changelog\n- [ ] Changelog",
        "- [ ] Docs\n  Rewrite what is outdated.\n  - [ ] Changelog\n\n```\n- [ ] An example\n```\n",
    ],
)
async def test_its_checkboxes_end_a_new_checklist(project, agent, text):
    project.put("_templates/done.md", text)
    await agent.plan("t")

    reply = await agent.call("write_checklist", task_id="t", checklist=entries("Warm"))

    assert "definition of done adds: 'Docs', 'Changelog'." in reply
    assert await agent.data("read_checklist", task_id="t") == [
        {"label": "Warm", "status": "pending"},
        {"label": "Docs", "status": "pending", "notes": None, "detail": "Rewrite what is outdated."},
        {"label": "Changelog", "status": "pending", "notes": None},
    ]


async def test_they_are_added_once_and_never_doubled(project, agent):
    await agent.prepare("t", "docs", "Warm")
    await agent.call("write_checklist", task_id="t", checklist=await agent.data("read_checklist", task_id="t"))

    assert labels(project) == ["docs", "Warm", "Changelog"]


async def test_they_are_handed_out_after_the_work_also_work_that_is_added_later(project, agent):
    await agent.plan("t")
    await agent.call("write_checklist", task_id="t")
    await agent.call("add_checklist_item", task_id="t", task_label="Warm")
    await agent.call("add_checklist_item", task_id="t", task_label="Measure")
    await agent.call("add_checklist_item", task_id="t", task_label="Announce", after=["Changelog"])

    for label in ("Warm", "Measure", "Docs", "Changelog", "Announce"):
        assert f"Claimed item '{label}'" in await agent.call("claim_checklist_item", task_id="t", agent="one")
        await agent.set_item("t", label, "done")


async def test_they_hold_up_completion_and_a_removal_is_reported(project, agent):
    await agent.prepare("t", "Warm", status="done")
    assert "Not done: 'Docs', 'Changelog'" in await agent.refusal("complete_task", task_id="t")

    await agent.call("remove_checklist_item", task_id="t", task_label="Docs")
    rewritten = await agent.call("write_checklist", task_id="t", checklist=[{"label": "Warm", "status": "done"}])

    assert "definition of done, and so listed at completion: 'Changelog'" in rewritten
    assert "Removed before they were done: 'Docs', 'Changelog'" in await agent.call("complete_task", task_id="t")


async def test_a_proposal_shows_them_and_approval_installs_them(project, agent):
    project.configure("[gates]\napproval = true")
    await agent.plan("t")
    await agent.refusal("write_checklist", task_id="t", checklist=entries("Warm"))

    assert "- Changelog" in project.cli("show", "t")
    project.cli("approve", "t")

    assert labels(project) == ["Warm", "Docs", "Changelog"]


async def test_a_checklist_from_before_the_definition_stays_as_it_is(project, agent):
    project.put("_templates/done.md", "")
    await agent.prepare("t", "Warm")
    project.put("_templates/done.md", DONE)

    await agent.call("write_checklist", task_id="t", checklist=entries("Warm", "Measure"))

    assert labels(project) == ["Warm", "Measure"]


@pytest.mark.parametrize(("text", "cause"), [("- Docs", "has no checkboxes"), ("```\n- [ ] Docs", "never closed")])
async def test_a_definition_that_cannot_be_understood_is_never_skipped(project, agent, text, cause):
    project.put("_templates/done.md", text)
    await agent.plan("t")

    assert cause in await agent.refusal("write_checklist", task_id="t", checklist=entries("Warm"))
    assert cause in project.cli("check", status=1)
    assert not (project.store / "t/CHECKLIST.json").exists()
