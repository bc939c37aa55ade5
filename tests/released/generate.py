"""Write store.json and names.json with release 1.0.0. Never edit those to make a test pass.

To record more, copy this folder into a checkout of the release, and run there:

    PYTHONPATH=tests .venv-dev/bin/python -m released.generate

The real server, command and board write the store, with two exceptions. `notion_page` and an unknown key are added to
one TASK.json by hand, and the paths of this machine in the audit log are replaced.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import anyio
from board.harness import running
from released import names
from released.stored import STORE_FILE, pack, unpack, write_cited_file
from support.project import TASKFLOW, Project

RELEASE = "56d127c"
CONFIG = """\
toolsets = ["workflow", "tracker", "time", "inbox", "queues", "refine", "notes"]

[gates]
approval = true
require_notes = true
edits = "always"
edits_allow = ["docs/**"]
investigation_sections = ["Cause"]
plan_sections = ["Approach"]

[checks.tests]
run = "echo passed"
timeout_seconds = 90

[claims]
minutes = 120

[queues]
commit = true

[inbox]
tmux = true
"""
INVESTIGATION = "# Sessions expire\r\n\r\n## Cause\r\n\r\n`src/login.py:1` never refreshes the café's session.\r\n"
PLAN = "# Plan\n\n## Approach\n\nRefresh the session.\n"


async def plan(agent, task_id):
    await agent.call("write_investigation", task_id=task_id, content=INVESTIGATION)
    await agent.call("write_solution_plan", task_id=task_id, content=PLAN)


async def prepare(project, agent, task_id, *labels):
    await plan(agent, task_id)
    project.cli("approve", task_id)
    await agent.call("write_checklist", task_id=task_id, checklist=[{"label": x, "status": "pending"} for x in labels])


def hook(project, session, tool, sent, reply=""):
    event = {"session_id": session, "hook_event_name": "PostToolUse", "tool_name": f"mcp__taskflow__{tool}"}
    project.cli("hook", stdin=json.dumps(event | {"tool_input": sent, "tool_response": reply}))


async def write_tasks(project, agent):
    await agent.call("create_project", name="Web Shop", color="#336699", description="The storefront")
    await agent.call("create_project", name="Someday", type="project_idea")

    await prepare(project, agent, "shipped", "Fix it")
    await agent.call("start_timer", task_id="shipped")
    await anyio.sleep(2)
    await agent.set_item("shipped", "Fix it", "done", notes="Fixed")
    await agent.call("complete_task", task_id="shipped", summary="Sessions last")

    await agent.call(
        "create_task",
        task_id="auth/login",
        title="Login times out",
        description="After 15 minutes.",
        priority="high",
        project_id="web-shop",
        dependencies=["shipped"],
        tags=["auth", "v1-2"],
        links=["https://example.com/bug/7"],
        due_date="2031-05-04",
        estimated_minutes=45,
    )
    await agent.call("write_investigation", task_id="auth/login", content="## Cause\n\nUnknown.\n")
    await prepare(project, agent, "auth/login", "Reproduce", "Refresh", "Document", "Rewrite it all")
    await agent.set_item("auth/login", "Reproduce", "done", notes="Seen twice")
    await agent.call("remove_checklist_item", task_id="auth/login", task_label="Rewrite it all")
    await agent.call("claim_checklist_item", task_id="auth/login", agent="ada")
    await agent.call("add_comment", task_id="auth/login", comment="Only on mobile.")
    await agent.call("start_timer", task_id="auth/login")
    hook(project, "on-a-task", "claim_checklist_item", {"task_id": "auth/login"})

    await plan(agent, "sent-back")
    with running(project) as board:
        seen = re.search(r'name="seen" value="(\w+)"', board.text("/review/sent-back"))[1]
        remarks = [{"quote": "Refresh the session.", "text": "How often?"}]
        sent = {"verdict": "reject", "reason": "Too vague", "remarks": remarks, "seen": seen}
        assert "error" not in board.act("review", task_id="sent-back", **sent)
    await agent.refusal("write_checklist", task_id="sent-back", checklist=[])

    await plan(agent, "stale")
    await agent.call("edit_document", task_id="stale", document="investigation", old_text="never", new_text="rarely")

    await prepare(project, agent, "forced", "Left undone")
    project.cli("complete", "forced", "--force", "-m", "Out of time")
    project.cli("add", "Dropped")
    project.cli("drop", "dropped", "-m", "Not a bug")
    project.cli("add", "Waits for login", "--id", "修复登录", "--depends-on", "auth/login", "-p", "low")
    await agent.call("create_task", title="Blocked")
    await agent.call("update_task_status", task_id="blocked", status="blocked", reason="No access")
    await agent.call("create_task", title="Dark mode", description="A dark theme.", tags=["critique"])

    await agent.call("create_task", title="Coded", tags=["code"])
    await prepare(project, agent, "coded", "Write it")
    await agent.set_item("coded", "Write it", "done", notes="Written")
    await agent.call("complete_task", task_id="coded", summary="Export works")

    await agent.call("create_task", title="From Notion")
    by_hand = {"notion_page": "11111111-2222-3333-4444-555555555555", "x_team": {"owner": "ada"}}
    project.put("from-notion/TASK.json", json.dumps(project.json("from-notion/TASK.json") | by_hand))
    await agent.call("update_task", task_id="from-notion", priority="critical")

    for summary in ("The first attempt", "The second attempt"):
        await agent.call("create_task", title="Old", description=summary)
        project.cli("drop", "old", "-m", summary)
        project.cli("archive", "old")


async def write_the_rest(project, agent):
    await agent.call("ask_user", question="Which store?", choices=["Redis", "SQL"], task_id="auth/login")
    await agent.call("ask_user", question="Still needed?")
    await agent.call("mark_all_notifications_read")
    await agent.call("ask_user", question="How long?", context="Now 15 min", choices=["1 h", "1 d"], task_id="stale")
    project.cli("answer", "1", "Redis")
    project.cli("dismiss", "2")
    await agent.call("update_setting", key="theme", value="dark")

    for text in ("Add badges", "Fix a typo", "Bump the year"):
        project.cli("queue", "add", "simple", text)
    project.put("_queues/prompts/simple.md", "Keep it under ten lines.\n")
    await agent.call("complete_queue_item", category="simple", text="Add badges", notes="Three of them")
    hook(project, "on-an-item", "next_queue_item", {}, await agent.call("next_queue_item", category="simple"))

    await agent.call("notes_create", title="Session length", body="It is 15 minutes.")
    await agent.call("notes_add_tag", note_id="session-length", tag="gotcha")


def save(path, data):
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


async def main(folder):
    project = Project(folder / "shop")
    project.configure(CONFIG)
    write_cited_file(project)
    project.commit()
    project.cli("trust", "--yes")
    async with project.spawn() as agent:
        await write_tasks(project, agent)
        await write_the_rest(project, agent)
    log = project.text("tool_actions.log").replace(TASKFLOW, "taskflow").replace(str(project.root), "/shop")
    project.put("tool_actions.log", log)
    save(STORE_FILE, pack(project.store))
    save(names.NAMES_FILE, await names.collect(unpack(Project(folder / "copy"))))


if __name__ == "__main__":
    subprocess.run(["git", "diff", "--stat", "--exit-code", RELEASE, "--", ":/src"], check=True)
    with tempfile.TemporaryDirectory() as temporary:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=temporary, TASKFLOW_HOME=f"{temporary}/home", LOGNAME="grace", TZ="UTC")
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "Grace", f"GIT_{role}_EMAIL": "grace@example.invalid"})
        anyio.run(main, Path(temporary).resolve())
