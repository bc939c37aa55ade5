import pytest
from support.servers import posix_only

pytestmark = pytest.mark.anyio


async def hours(agent, **arguments):
    timeline = (await agent.data("get_timeline", **arguments))["timeline"]
    return {entry["period"]: entry["total_seconds"] / 3600 for entry in timeline}


async def test_analytics_give_time_completion_statuses_and_time_per_project(agent, worked):
    await agent.call("create_project", name="Web shop")
    batch = [{"title": "a", "project_id": "web-shop", "status": "done"}, {"title": "b", "status": "blocked"}]
    await agent.call("bulk_create_tasks", tasks=[*batch, {"title": "c"}, {"title": "d", "project_id": "web-shop"}])
    await agent.call("update_task_status", task_id="c", status="dropped", reason="Not a bug")
    for name in "abd":
        worked(name, "2024-05-06T09:00", "2024-05-06T10:00")
    await agent.call("delete_task", task_id="d")
    found = await agent.data("get_analytics")
    assert (found["total_seconds"], found["completion_rate"]) == (10_800, 0.5)
    assert {s: n for s, n in found["status_distribution"].items() if n} == {"done": 1, "blocked": 1, "dropped": 1}
    assert {p["name"]: p["total_seconds"] for p in found["time_per_project"]} == {"Web shop": 7200, "No project": 3600}


async def test_a_session_is_split_at_midnight_and_weeks_are_iso_weeks(agent, worked):
    await agent.call("create_task", title="T")
    worked("t", "2021-01-03T23:00", "2021-01-04T02:00")
    assert await hours(agent) == {"2021-01-03": 1, "2021-01-04": 2}
    assert await hours(agent, group_by="week") == {"2020-W53": 1, "2021-W01": 2}


@pytest.mark.parametrize(
    ("start", "end", "expected_hours", "sessions"),
    [
        (None, "2024-05-06", 1, 1),
        ("2024-05-07", "2024-05-07", 4, 2),
        ("2024-05-08", None, 0, 0),
        ("2024-05-06T23:30", "2024-05-07 00:30", 1, 1),
        ("2024-W19", "2024-W19", 5, 2),
        ("0001-01-01", "9999-12-31", 5, 2),
    ],
)
async def test_a_range_cuts_sessions_and_includes_its_last_day(agent, worked, start, end, expected_hours, sessions):
    await agent.call("create_task", title="T")
    worked("t", "2024-05-06T23:00", "2024-05-07T02:00")
    worked("t", "2024-05-07T22:00", "2024-05-08T00:00")
    period = {"start_date": start, "end_date": end}
    assert (await agent.data("get_analytics", **period))["total_seconds"] == expected_hours * 3600
    assert sum((await hours(agent, **period)).values()) == expected_hours
    assert (await agent.data("list_sessions", **period))["total"] == sessions


@posix_only
@pytest.mark.parametrize(
    ("zone", "spring", "autumn"),
    [
        pytest.param("CET-1CEST,M3.5.0,M10.5.0/3", "2024-03-31", "2024-10-27", id="Berlin"),
        pytest.param("CST5CDT,M3.2.0/0,M11.1.0/1", "2024-03-10", "2024-11-03", id="Havana, where midnight moves"),
    ],
)
async def test_days_have_23_and_25_hours_when_the_clocks_change(agent, project, worked, zone, spring, autumn):
    await agent.call("create_task", title="T")
    worked("t", "2024-01-01T00:00Z", "2024-12-01T00:00Z")
    async with project.spawn("--toolsets", "time", env={"TZ": zone}) as local:
        days = await hours(local, start_date="2024-02-01", end_date="2024-11-20")
        assert {day: length for day, length in days.items() if length != 24} == {spring: 23, autumn: 25}
        assert await hours(local, start_date=autumn, end_date=autumn) == {autumn: 25}
        assert (await local.data("get_analytics", start_date=spring, end_date=spring))["total_seconds"] == 23 * 3600
        weeks = await hours(local, start_date="2024-W05", end_date="2024-W46", group_by="week")
        assert set(weeks.values()) == {167, 168, 169}


@pytest.mark.parametrize("tool", ["list_sessions", "get_analytics", "get_timeline"])
async def test_a_bad_range_is_named_and_an_empty_project_is_no_error(agent, tool):
    await agent.data(tool)
    assert "end_date '01/02/2024'" in await agent.refusal(tool, end_date="01/02/2024")
    assert "before" in await agent.refusal(tool, start_date="2024-05-07", end_date="2024-05-06")
