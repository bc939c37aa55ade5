import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("key", "default", "value"),
    [("theme", "system", "dark"), ("timeline_group_by", "day", "week"), ("tone", None, "é")],
)
async def test_a_setting_has_its_default_until_it_is_set_and_is_never_tracked(
    agent, project, state, key, default, value
):
    assert (await agent.data("get_setting", key=key))["value"] == default
    await agent.call("update_setting", key=key, value=value)
    async with project.connect("tracker") as other:
        assert (await other.data("get_setting", key=key))["value"] == value
    assert (await state())[0] == {}


async def test_the_preferred_grouping_is_checked_and_used(agent):
    assert "day, week" in await agent.refusal("update_setting", key="timeline_group_by", value="month")
    await agent.call("update_setting", key="timeline_group_by", value="week")
    assert (await agent.data("get_timeline"))["group_by"] == "week"


@pytest.mark.parametrize("key", ["gates.approval", "Approval", "checks.tests.run", "inbox.tmux", "tmux", "toolsets"])
async def test_settings_cannot_reach_gates_checks_or_tmux(agent, project, key):
    project.configure("gates.approval = true")
    assert "config.toml" in await agent.refusal("update_setting", key=key, value="false")
    assert "config.toml" in await agent.refusal("get_setting", key=key)
    assert project.text("config.toml") == "gates.approval = true"
