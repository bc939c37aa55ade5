"""A store that release 1.0.0 wrote still opens, means the same, and loses nothing when it is written to."""

import json
from pathlib import Path

import pytest
from board.harness import running
from released.stored import STORE_FILE
from support import notion

pytestmark = pytest.mark.anyio

FILES = {name: "".join(lines) for name, lines in json.loads(STORE_FILE.read_bytes())["files"].items()}
INVESTIGATION = "# Sessions expire\r\n\r\n## Cause\r\n\r\n`src/login.py:1` never refreshes the café's session.\r\n"
RECORDS = [name for name in FILES if name.endswith("/TASK.json")]


def pick(entries, *keys):
    return [tuple(entry[key] for key in keys) for entry in entries]


def tracked(project):
    names = (path.relative_to(project.store) for path in project.store.rglob("*") if path.is_file())
    local = (".local", "tool_actions.log")
    return {name.as_posix(): project.text(name) for name in names if name.parts[0] not in local}


def may_edit(project, session, path="src/login.py"):
    event = {"session_id": session, "hook_event_name": "PreToolUse", "tool_name": "Write"}
    return not project.cli("hook", stdin=json.dumps(event | {"tool_input": {"file_path": path}}))


async def test_every_task_has_the_phase_status_and_progress_that_it_had(released, agent):
    tasks = {task["id"]: task for task in released.cli_data("list")}

    assert {
        id: (t["phase"], t["status"], t["progress"]["done"], t["progress"]["total"]) for id, t in tasks.items()
    } == {
        "auth/login": ("implement", "in_progress", 1, 3),
        "blocked": ("investigate", "blocked", 0, 0),
        "coded": ("done", "done", 1, 1),
        "dark-mode": ("investigate", "not_started", 0, 0),
        "dropped": ("investigate", "dropped", 0, 0),
        "forced": ("done", "done", 0, 1),
        "from-notion": ("investigate", "not_started", 0, 0),
        "sent-back": ("checklist", "in_progress", 0, 0),
        "shipped": ("done", "done", 1, 1),
        "stale": ("checklist", "in_progress", 0, 0),
        "修复登录": ("investigate", "not_started", 0, 0),
    }
    listed = await agent.call("list_tasks")
    assert [id for id in tasks if id not in listed] == []


async def test_a_task_has_its_fields_documents_and_comments(released, agent):
    fields = {
        "title": "Login times out",
        "description": "After 15 minutes.",
        "priority": "high",
        "project_id": "web-shop",
        "dependencies": ["shipped"],
        "tags": ["auth", "v1-2"],
        "links": ["https://example.com/bug/7"],
        "due_date": "2031-05-04",
        "estimated_minutes": 45,
    }
    shown = released.cli_data("show", "auth/login")

    for task in (shown, await agent.data("get_task", task_id="auth/login")):
        assert {key: task[key] for key in fields} == fields
        assert pick(task["removed_items"], "label", "status") == [("Rewrite it all", "pending")]
    assert await agent.call("read_investigation", task_id="auth/login") == INVESTIGATION
    assert await agent.data("read_checklist", task_id="auth/login") == [
        {"label": "Reproduce", "status": "done", "notes": "Seen twice"},
        {"label": "Refresh", "status": "in-progress"},
        {"label": "Document", "status": "pending"},
    ]
    assert "Only on mobile." in shown["comments"]


async def test_an_approval_holds_until_the_plan_changes(released, agent):
    task = released.cli_data("show", "auth/login")
    assert (task["approved"], task["approval"]["by"], task["stale"]) == (True, "grace", [])

    await agent.call("edit_document", task_id="auth/login", document="plan", old_text="Refresh", new_text="Renew")

    assert not released.cli_data("show", "auth/login")["approved"]


async def test_a_change_request_reaches_the_agent_and_holds_the_checklist_back(agent):
    resumed = await agent.call("resume_task", task_id="sent-back")

    assert "grace asked for changes to the plan: Too vague" in resumed
    assert '"Refresh the session.": How often?' in resumed
    await agent.refusal("write_checklist", task_id="sent-back", checklist=[{"label": "a", "status": "pending"}])


async def test_the_stale_plan_is_the_only_problem_and_comes_with_its_diff(released, agent):
    [problem] = json.loads(released.cli("check", "--json", status=1))

    assert (problem["task_id"], "stale" in problem["message"]) == ("stale", True)
    assert "-`src/login.py:1` never refreshes" in await agent.call("resume_task", task_id="stale")


async def test_a_change_to_a_cited_file_is_noticed(released, agent):
    async def mentions():
        return (await agent.call("resume_task", task_id="sent-back")).count("src/login.py")

    assert await mentions() == 1
    (released.root / "src/login.py").write_bytes(b"TIMEOUT = 60\n")
    assert await mentions() > 1


def test_closed_tasks_keep_their_evidence_and_how_they_were_closed(released):
    shipped, forced, dropped = (released.cli_data("show", id) for id in ("shipped", "forced", "dropped"))

    assert pick(shipped["evidence"], "check", "run", "exit_status") == [("tests", "echo passed", 0)]
    assert shipped["evidence"] == json.loads(FILES["shipped/TASK.json"])["evidence"]
    assert [task["closed"]["summary"] for task in (shipped, forced, dropped)] == [
        "Sessions last",
        "Out of time",
        "Not a bug",
    ]
    assert pick([forced["closed"]], "forced", "unfinished_items", "overridden") == [
        (True, ["Left undone"], ["Not done: 'Left undone'.", "Check 'tests' was not run."])
    ]


async def test_a_claim_still_keeps_other_agents_off_its_item(released, agent):
    assert "ada" in await agent.refusal("claim_checklist_item", task_id="auth/login", agent="bo", task_label="Refresh")

    await agent.call("claim_checklist_item", task_id="auth/login", agent="bo")

    claims = released.cli_data("show", "auth/login")["claims"]
    assert {label: claim["agent"] for label, claim in claims.items()} == {"Refresh": "ada", "Document": "bo"}


def test_an_earlier_version_can_be_restored(released):
    versions = released.cli_data("history", "auth/login", "checklist")
    assert pick(versions, "version", "current") == [(1, False), (2, False), (3, False), (4, True)]

    released.cli("restore", "auth/login", "investigation", "1")
    assert released.text("auth/login/INVESTIGATION.md") == "## Cause\n\nUnknown.\n"
    released.cli("restore", "auth/login", "investigation", "2")
    assert released.text("auth/login/INVESTIGATION.md") == INVESTIGATION


async def test_one_timer_has_stopped_and_one_runs_on(agent):
    under_way, stopped = (await agent.data("list_sessions"))["sessions"]
    assert pick([under_way], "id", "task_id", "ended_at") == [(2, "auth/login", None)]
    assert pick([stopped], "id", "task_id", "duration_seconds") == [(1, "shipped", 2)]

    await agent.call("pause_timer", task_id="auth/login")
    await agent.call("start_timer", task_id="dark-mode")

    new, paused, first = (await agent.data("list_sessions"))["sessions"]
    assert (new["id"], paused["started_at"], first) == (3, under_way["started_at"], stopped)
    assert paused["ended_at"]


async def test_the_running_timer_stops_with_its_task_even_when_its_toolset_is_off(released):
    async with released.connect("workflow") as agent:
        await agent.call("complete_task", task_id="auth/login", outcome="dropped", summary="Given up")

    assert released.cli_data("report")["running_timers"] == []


async def test_questions_keep_their_answers_and_the_pending_one_can_be_answered(released, agent):
    inbox = released.cli_data("inbox", "--all")
    assert pick(inbox["messages"], "id", "task_id", "question", "context", "choices", "status", "response") == [
        (3, "stale", "How long?", "Now 15 min", ["1 h", "1 d"], "pending", None),
        (2, None, "Still needed?", None, [], "dismissed", None),
        (1, "auth/login", "Which store?", None, ["Redis", "SQL"], "answered", "Redis"),
    ]

    released.cli("answer", "3", "1 d")

    assert (await agent.data("check_response", message_id="3"))["response"] == "1 d"


async def test_notifications_activity_and_preferences_are_there(agent):
    notifications = (await agent.data("list_notifications"))["notifications"]
    activity = (await agent.data("get_activity_log", task_id="shipped"))["activity"]

    assert pick(notifications, "id", "read") == [(10, False), *((id, True) for id in range(9, 0, -1))]
    assert pick(notifications[4:5], "kind", "task_id") == [("task_blocked", "blocked")]
    assert [entry["action"] for entry in activity] == ["task_completed", "timer_stopped", "timer_started"]
    assert (await agent.data("get_setting", key="theme"))["value"] == "dark"


async def test_projects_keep_their_tasks_and_a_dependency_still_holds_one_back(released, agent):
    projects = (await agent.data("list_projects"))["projects"]

    assert pick(projects, "id", "name", "type", "task_count") == [
        ("someday", "Someday", "project_idea", 0),
        ("web-shop", "Web Shop", "active_project", 1),
    ]
    assert pick(projects[1:], "color", "description") == [("#336699", "The storefront")]
    ready = {task["id"] for task in released.cli_data("list", "--ready")}
    assert ready & {"auth/login", "修复登录", "blocked"} == {"auth/login"}


async def test_a_queue_keeps_its_lease_its_instructions_and_its_archive(released, agent):
    [queue] = released.cli_data("queue", "list")
    assert pick(queue["items"], "text", "held") == [("Fix a typo", True), ("Bump the year", False)]
    assert "Keep it under ten lines." in (await agent.client.get_prompt("next-simple")).messages[0].content.text
    assert (await agent.data("next_queue_item", category="simple"))["text"] == "Bump the year"
    released.commit()

    await agent.call("complete_queue_item", category="simple", text="Fix a typo")

    assert released.text("_queues/complete/simple.md").startswith(FILES["_queues/complete/simple.md"] + "- [x] Fix a")
    assert released.git("rev-list", "--count", "HEAD") == "2\n"


async def test_a_note_keeps_its_title_and_tags(agent):
    await agent.call("notes_add_tag", note_id="session-length", tag="auth")

    notes = (await agent.data("notes_list"))["notes"]
    assert pick(notes, "title", "tags", "body") == [("Session length", ["gotcha", "auth"], "It is 15 minutes.")]


async def test_a_report_that_was_due_is_posted_once(released, agent):
    first, second = [(await agent.data("process_tasks"))["results"] for _ in range(2)]

    assert sorted(result["task_id"] for result in first) == ["coded", "dark-mode"]
    assert [result["task_id"] for result in second] == ["dark-mode"]
    assert released.text("coded/COMMENTS.md").count("Export works") == 1
    assert (await agent.data("get_task", task_id="coded")).get("tags", []) == []


async def test_a_notion_page_still_finds_its_task(released):
    with notion.serving() as stand_in:
        page = stand_in.pages.pop(stand_in.add_page("Renamed since", ["code"]).id)
        page.id = "11111111-2222-3333-4444-555555555555"
        stand_in.pages[page.id] = page
        async with released.spawn(env=stand_in.environment | {"no_proxy": "*"}) as agent:
            await agent.call("process_tasks", source="notion")

    assert [task["id"] for task in released.cli_data("list") if task["title"] == "Renamed since"] == ["from-notion"]


def test_archived_tasks_are_found_and_can_come_back(released):
    assert sorted(pick(released.cli_data("search", "attempt"), "id", "snippet")) == [
        ("_archive/old", "The first attempt"),
        ("_archive/old~2", "The second attempt"),
    ]

    released.cli("unarchive", "old~2")

    assert released.cli_data("show", "old")["closed"]["summary"] == "The second attempt"


def test_the_audit_log_is_read_and_only_added_to(released):
    released.cli("reopen", "dropped")

    *old, new = released.cli_data("log", "-n", "1000")
    assert old == [json.loads(line) for line in FILES["tool_actions.log"].splitlines()]
    assert ({entry["source"] for entry in old}, new["tool"]) == ({"mcp", "cli", "board"}, "reopen")


def test_conversations_stay_bound_to_their_work(released):
    assert may_edit(released, "on-a-task")
    assert may_edit(released, "on-an-item")
    assert not may_edit(released, "new")
    assert may_edit(released, "new", "docs/login.md")


async def test_the_task_under_way_can_be_finished_under_the_stored_settings(released):
    released.cli("trust", "--yes")
    async with released.spawn() as agent:
        await agent.refusal("set_checklist_item_status", task_id="auth/login", task_label="Refresh", status="done")
        for label in ("Refresh", "Document"):
            await agent.set_item("auth/login", label, "done", notes="Did it")
        await agent.call("complete_task", task_id="auth/login", summary="Fixed")

        task = await agent.data("get_task", task_id="auth/login")
    assert (task["status"], pick(task["evidence"], "run")) == ("done", [("echo passed",)])


async def test_reading_changes_no_tracked_file(released, agent):
    before = tracked(released)

    for name in RECORDS:
        await agent.call("resume_task", task_id=Path(name).parent.as_posix())
    released.cli("check", status=1)

    assert tracked(released) == before


async def test_a_write_to_every_task_changes_nothing_else(released, agent):
    records = [name for name in RECORDS if not name.startswith("_archive/")]
    before = tracked(released)
    with running(released) as board:
        local = board.sync()

        for name in records:
            await agent.call("update_task", task_id=Path(name).parent.as_posix(), estimated_minutes=7)
        await agent.call("ask_user", question="Anything else?")

        now = board.sync()
    after = tracked(released)
    for name in records:
        assert json.loads(after.pop(name)) == json.loads(before.pop(name)) | {"estimated_minutes": 7}
    assert after == before
    for table, rows in {"messages": 3, "notifications": 10, "activity": 21, "sessions": 1}.items():
        assert len(local[table]) >= rows
        assert now[table][-rows:] == local[table][-rows:]
    assert now["settings"] == local["settings"]
