"""Order, details, replaced notes and follow-ups, changed in two clones at once."""

import pytest
from support.project import Project

pytestmark = pytest.mark.anyio


async def test_what_both_sides_added_survives_a_merge(project, agent, tmp_path):
    await agent.prepare("t", "One", "Two")
    project.commit()
    project.cli("init", "--git", "--client", "cursor")
    project.commit()
    project.git("clone", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    clone.cli("init", "--git", "--client", "cursor")

    async with clone.connect() as teammate:
        for each, label in ((agent, "One"), (teammate, "Two")):
            await each.set_item("t", label, "pending", notes=f"Early on {label}")
            await each.set_item("t", label, "done", notes="Later")
            await each.call("add_checklist_item", task_id="t", task_label=f"After {label}", after=[label])
            await each.call("add_follow_up", task_id="t", title=f"More {label}")
    project.commit()
    clone.commit()
    clone.git("pull", "--no-edit", "--no-rebase")

    record = clone.json("t/TASK.json")
    assert record["item_details"] == {"After One": {"after": ["One"]}, "After Two": {"after": ["Two"]}}
    assert sorted(entry["text"] for entry in record["journal"]) == ["Early on One", "Early on Two"]
    assert sorted(record["follow_ups"]) == ["more-one", "more-two"]
