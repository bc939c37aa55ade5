import pytest

pytestmark = pytest.mark.anyio

ROLES = ("investigator", "architect", "implementer", "qa-specialist")


@pytest.fixture(autouse=True)
def rules(project):
    project.put("_templates/rules.md", "Rule for all.")
    for role in ROLES:
        project.put(f"_templates/{role}.md", f"Rule for {role}.")


def rules_in(reply):
    return [line.removeprefix("Rule for ").removesuffix(".") for line in reply.splitlines() if "Rule for" in line]


async def test_one_agent_gets_each_roles_rules_once_as_that_work_begins(agent):
    replies = [
        await agent.call("search_tasks", query="cache"),
        await agent.call("search_tasks", query="cold"),
        await agent.call("write_investigation", task_id="t", content="It is cold."),
        await agent.call("search_tasks", query="warm"),
        await agent.call("write_solution_plan", task_id="t", content="Warm it."),
        await agent.call("write_checklist", task_id="t", checklist=[{"label": "Warm"}]),
        await agent.call("claim_checklist_item", task_id="t", agent="one"),
        await agent.set_item("t", "Warm", "done"),
        await agent.call("complete_task", task_id="t"),
        await agent.call("search_tasks", query="the next bug"),
    ]

    assert list(map(rules_in, replies)) == [
        *(["all", "investigator"], [], ["architect"], [], []),
        *(["implementer"], [], ["qa-specialist"], [], ["all", "investigator"]),
    ]


async def test_every_sub_agent_gets_its_rules_when_it_resumes_although_they_share_a_server(project, agent):
    await agent.prepare("t", "One", "Two")

    async with project.spawn("--role", "implementer") as implementers:
        for name in ("first", "second"):
            assert rules_in(await implementers.call("resume_task", task_id="t")) == ["all", "implementer"]
            assert rules_in(await implementers.call("claim_checklist_item", task_id="t", agent=name)) == []
        await implementers.set_item("t", "One", "done")
        assert rules_in(await implementers.set_item("t", "Two", "done")) == []


async def test_the_coordinator_and_the_person_get_none(project, agent):
    await agent.prepare("t", "One")

    assert rules_in(await agent.call("resume_task", task_id="t", brief=True)) == []
    assert rules_in(project.cli("show", "t")) == []


async def test_a_rule_that_changes_is_sent_again(project, agent):
    await agent.prepare("t", "One")
    project.put("_templates/rules.md", "Rule for everyone.")

    assert rules_in(await agent.call("claim_checklist_item", task_id="t", agent="one")) == ["everyone"]


async def test_a_subfolder_replaces_a_rule_and_an_empty_file_switches_one_off(project, agent):
    project.put("_templates/bug/Architect.md", "Rule for bugs.")
    project.put("_templates/bug/rules.md", "\n")
    await agent.call("write_investigation", task_id="t", content="It is cold.", template="bug")

    assert rules_in(await agent.call("resume_task", task_id="t")) == ["bugs"]


async def test_long_rules_count_against_the_size_of_a_reply(project, agent):
    project.put("_templates/rules.md", "Keep it simple, é. " * 2_500)

    written = await agent.call("write_investigation", task_id="t", content="It is cold. " * 5_000)
    resumed = await agent.call("resume_task", task_id="t")

    for reply in (written, resumed):
        assert len(reply.encode()) <= 12_000
        assert "read the rest in .tasks/_templates/rules.md" in reply
        assert "architect" in rules_in(reply)
    assert "It is cold." in resumed


async def test_a_reply_that_is_data_stays_data(project):
    async with project.connect("workflow", "tracker") as agent:
        assert (await agent.data("create_task", title="Cold cache"))["id"] == "cold-cache"
        assert rules_in(await agent.call("resume_task", task_id="cold-cache")) == ["all", "investigator"]
