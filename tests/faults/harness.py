"""A store with something of every kind in it, and a write for each place that data goes to."""

from contextlib import asynccontextmanager

from support.project import TASKFLOW_MCP
from support.servers import spawn_after

ALL = ("workflow", "tracker", "time", "inbox", "queues", "refine", "notes")
TO_FILES = {
    "write_investigation": {"task_id": "new", "content": "Why"},
    "edit_document": {"task_id": "t", "document": "plan", "old_text": "Warm", "new_text": "Fill"},
    "add_checklist_item": {"task_id": "t", "task_label": "b"},
    "set_checklist_item_status": {"task_id": "t", "task_label": "a", "status": "in-progress"},
    "add_comment": {"task_id": "t", "comment": "Seen"},
    "update_task": {"task_id": "t", "title": "Renamed"},
    "bulk_create_tasks": {"tasks": [{"title": "One"}, {"title": "Two"}]},
    "complete_task": {"task_id": "small"},
    "create_project": {"name": "Shop"},
    "add_queue_item": {"category": "simple", "text": "Second"},
    "complete_queue_item": {"category": "simple", "text": "First"},
    "notes_create": {"title": "Other", "body": "Text"},
    "notes_add_tag": {"note_id": "note", "tag": "ops"},
}
TO_THE_DATABASE = {
    "start_timer": {"task_id": "t"},
    "ask_user": {"question": "Which?"},
    "update_setting": {"key": "theme", "value": "dark"},
}
READS = {"resume_task": {"task_id": "t"}, "get_task": {"task_id": "t"}, "list_tasks": {}, "notes_list": {}}


async def furnish(agent):
    await agent.prepare("t", "a")
    await agent.call("create_task", title="Small")
    await agent.call("add_queue_item", category="simple", text="First")
    await agent.call("notes_create", title="Note", body="Text")


async def call_all(agent, *tables):
    for table in tables:
        for tool, arguments in table.items():
            await agent.call(tool, **arguments)


def tracked(project):
    paths = (path for path in project.store.rglob("*") if path.is_file() and ".local" not in path.parts)
    return {path: path.read_bytes() for path in paths if path.name != "tool_actions.log"}


@asynccontextmanager
async def spawn_all(project, limits=":", *wrapper):
    async with spawn_after(project, f"{limits}; exec 2> /dev/null", *wrapper, TASKFLOW_MCP, "--toolsets=all") as agent:
        yield agent
