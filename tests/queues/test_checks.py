import shlex

import pytest
from queues.harness import complete
from support.people import trust_checks
from support.project import TASKFLOW

pytestmark = pytest.mark.anyio


def configure(project, run, *, checks="true"):
    project.configure(f"[queues]\nchecks = {checks}\n[checks.tests]\nrun = '''{run} '''\n")


async def test_an_item_stays_open_until_the_checks_are_trusted_and_pass(project, agent, queue):
    queue.put("- [ ] a\n")
    configure(project, "test -e fixed")
    assert "not trusted" in await agent.refusal("complete_queue_item", category="simple", text="a")
    trust_checks(project)
    assert "failed with exit status 1" in await agent.refusal("complete_queue_item", category="simple", text="a")
    assert queue.text == "- [ ] a\n"

    (project.root / "fixed").touch()

    assert (await complete(agent, "a"))["checks_passed"] == ["tests"]


async def test_the_queue_can_be_changed_while_the_checks_run(project, agent, queue):
    queue.put("- [ ] a\n")
    configure(project, f"{shlex.quote(TASKFLOW)} queue add simple b")
    trust_checks(project)

    await complete(agent, "a")

    assert queue.text == "- [ ] b\n"


async def test_no_check_runs_unasked_nor_for_a_retry_a_typo_or_a_promotion(project, agent, queue):
    queue.put("- [ ] a\n- [ ] b\n")
    configure(project, "touch ran", checks="false")
    trust_checks(project)
    await complete(agent, "a")
    configure(project, "touch ran")

    assert (await complete(agent, "a"))["already_completed"]
    assert "not found" in await agent.refusal("complete_queue_item", category="simple", text="z")
    project.cli("queue", "promote", "simple")

    assert not (project.root / "ran").exists()
