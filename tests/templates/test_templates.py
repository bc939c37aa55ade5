import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.anyio

EXAMPLES = Path(__file__).parents[2] / "examples/templates"
INVESTIGATION = "# Name it\n\n## Cause\n\nExplain the fault,\nand cite it.\n\n## Evidence\n\n- What did you run?\n"
PLAN = "# Plan\n\n## Rollback\n\nSay how to undo it.\n"
WRITTEN = "# Cold cache\n\n## Cause\n\nThe cache is cold.\n\n## Evidence\n\nA trace.\n"


@pytest.fixture(autouse=True)
def templates(project):
    project.put("_templates/investigation.md", INVESTIGATION)
    project.put("_templates/plan.md", PLAN)


async def test_each_template_comes_just_before_its_document_with_the_required_sections(project, agent):
    project.configure('[gates]\ninvestigation_sections = ["Cause"]\nplan_sections = ["Rollback"]')

    searched = await agent.call("search_tasks", query="cache")
    investigated = await agent.call("write_investigation", task_id="t", content=WRITTEN)
    planned = await agent.call("write_solution_plan", task_id="t", content="## Rollback\n\nRevert it.")

    assert INVESTIGATION.strip() in searched
    assert "under 'Cause'" in searched
    assert "Say how to undo it" not in searched
    assert PLAN.strip() in investigated
    assert "under 'Rollback'" in investigated
    assert "Explain the fault" not in investigated
    assert "===" not in planned
    assert "Template" not in await agent.call("resume_task", task_id="t")


async def test_a_role_gets_only_its_own_template(project):
    async with project.spawn("--role", "investigator") as investigator:
        assert "undo" not in await investigator.call("write_investigation", task_id="t", content=WRITTEN)
    async with project.spawn("--role", "architect") as architect:
        assert PLAN.strip() in await architect.call("resume_task", task_id="t")
        assert "undo" not in await architect.call("resume_task", task_id="t", brief=True)


async def test_prompts_and_the_servers_instructions_lead_to_the_template(agent):
    prompt = await agent.client.get_prompt("investigate", {"task_id": "t"})

    assert INVESTIGATION.strip() in prompt.messages[0].content.text
    assert "write_investigation with no content" in agent.client.instructions


async def test_an_agent_that_wrote_without_seeing_the_template_gets_it_then(agent):
    assert INVESTIGATION.strip() in await agent.call("write_investigation", task_id="t", content="It is cold.")


@pytest.mark.parametrize("content", [{}, {"content": " "}])
async def test_a_write_without_content_stores_the_template_and_the_document_is_still_to_write(project, agent, content):
    reply = await agent.call("write_investigation", task_id="t", **content)

    assert project.text("t/INVESTIGATION.md") == INVESTIGATION
    assert "nothing but the template's words" in reply
    assert INVESTIGATION.strip() in reply
    assert "Start the investigator" in await agent.call("resume_task", task_id="t", brief=True)

    assert "replaced most" not in await agent.call("write_investigation", task_id="t", content=WRITTEN)
    await agent.call("write_solution_plan", task_id="t", **content)
    assert project.text("t/SOLUTION_PLAN.md") == PLAN


async def test_focus_mode_keeps_offering_the_tool_for_an_untouched_template(project):
    async with project.spawn("--focus", mode="legacy") as agent:
        assert INVESTIGATION.strip() in await agent.call("start_task", workflow="task", task_id="t")
        await agent.call("write_investigation", task_id="t")

        assert "write_investigation" in await agent.tool_names()


@pytest.mark.parametrize(
    "cause",
    [
        "Explain the fault,\nand cite it.",
        "Explain the fault, and\r\ncite it.",
        "> *explain the fault, and cite it*",
        "and cite it.",
        "Explain the fault,\nand cite it.\nTODO",
    ],
)
async def test_a_section_with_only_the_templates_words_is_not_written(project, agent, cause):
    project.configure('[gates]\ninvestigation_sections = ["Cause", "Evidence"]')
    await agent.call("write_investigation", task_id="t", content=WRITTEN.replace("The cache is cold.", cause))

    refusal = await agent.refusal("write_solution_plan", task_id="t", content="Warm it.")

    assert "headings: 'Cause'. The template's own words don't count." in refusal


@pytest.mark.parametrize("cause", ["Explain the fault,\nand cite it.\nIt is cold.", "The fault", "None"])
async def test_words_of_ones_own_count_however_few(project, agent, cause):
    project.configure('[gates]\ninvestigation_sections = ["Cause"]')
    reply = await agent.call("write_investigation", task_id="t", content=WRITTEN.replace("The cache is cold.", cause))

    assert "Warning" not in reply
    await agent.call("write_solution_plan", task_id="t", content="Warm it.")


async def test_a_section_that_is_not_required_draws_a_warning(agent):
    await agent.call("write_investigation", task_id="t")

    reply = await agent.call(
        "edit_document", task_id="t", document="investigation", old_text="What did you run?", new_text="A trace."
    )

    assert "hold only the template's words: 'Cause'." in reply


async def test_a_subfolder_overrides_the_files_that_it_has(project, agent):
    project.put("_templates/Bug/INVESTIGATION.md", b"\xef\xbb\xbf## Steps\r\n\r\nReproduce it.\r\n")
    assert "'Bug'" in await agent.call("search_tasks", query="cache")
    await agent.call("write_investigation", task_id="t")

    reply = await agent.call("write_investigation", task_id="t", template="bug")

    assert project.text("t/INVESTIGATION.md") == "## Steps\n\nReproduce it.\n"
    assert "Reproduce it." in reply
    assert PLAN.strip() in await agent.call("write_investigation", task_id="t", content="## Steps\n\nLog in.")
    assert project.json("t/TASK.json")["template"] == "Bug"
    assert [task["id"] for task in project.cli_data("list")] == ["t"]


async def test_choosing_a_template_never_replaces_what_was_written(project, agent):
    project.put("_templates/bug/plan.md", "## Fix\n\nName it.")
    await agent.call("write_investigation", task_id="t", content=WRITTEN)

    reply = await agent.call("write_investigation", task_id="t", template="bug")

    assert project.text("t/INVESTIGATION.md") == WRITTEN
    assert "## Fix" in reply


@pytest.mark.parametrize("name", ["bugs", "..", "../_templates", "plan.md"])
async def test_an_unknown_template_lists_the_known_ones_and_writes_nothing(project, agent, name):
    project.put("_templates/bug/plan.md", PLAN)
    project.put("_templates/feature/plan.md", PLAN)

    assert "There are: 'bug', 'feature'." in await agent.refusal("write_investigation", task_id="t", template=name)
    assert not (project.store / "t").exists()


async def test_a_template_that_has_gone_is_reported(project, agent):
    project.put("_templates/bug/plan.md", PLAN)
    await agent.call("write_investigation", task_id="t", content=WRITTEN, template="bug")
    shutil.rmtree(project.store / "_templates/bug")

    assert "Unknown template: 'bug'" in await agent.call("resume_task", task_id="t")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Plan".encode("utf-16"), "not UTF-8"),
        ("x" * 50_001, "the limit is 50,000"),
        ("<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", "conflict"),
    ],
    ids=["utf-16", "too long", "conflict"],
)
async def test_a_broken_template_is_named_and_stops_only_its_own_use(project, agent, content, cause):
    project.put("_templates/plan.md", content)

    assert cause in await agent.call("write_investigation", task_id="t", content=WRITTEN)
    assert cause in await agent.refusal("write_solution_plan", task_id="t")
    assert cause in project.cli("check", status=1)
    await agent.call("write_solution_plan", task_id="t", content="Warm it.")


async def test_a_link_cannot_bring_a_file_from_outside_into_a_reply(project, agent, tmp_path):
    (tmp_path / "private.md").write_text("The password")
    (project.store / "_templates/rules.md").symlink_to(tmp_path / "private.md")

    reply = await agent.call("search_tasks", query="cache")

    assert "leads outside" in reply
    assert "password" not in reply


async def test_a_file_whose_name_has_no_effect_is_reported(project):
    project.put("_templates/README.md", "For people.")
    project.put("_templates/qa.md", "Try it.")

    report = project.cli("check", status=1)

    assert "_templates/qa.md has no effect" in report
    assert "qa-specialist.md" in report
    assert "1 problem" in report


async def test_no_task_can_take_the_folders_name(agent):
    assert "the store uses that name" in await agent.refusal("write_investigation", task_id="_templates/bug")


async def test_the_example_set_is_sound(project, agent):
    shutil.copytree(EXAMPLES, project.store / "_templates", dirs_exist_ok=True)

    assert "No problems" in project.cli("check")
    assert "## Ruled out" in await agent.call("write_investigation", task_id="t", template="bug")
