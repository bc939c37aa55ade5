"""The fault run's work. A story is a row of calls under a fresh name, each with the facts that it makes true.

A story may be left after any call, so that early writes are checked too and not only the last ones.
"""

import json
from collections.abc import Callable, Generator
from typing import Self

from faults_ledger import Facts
from wire import Json


class Step:
    def __init__(self, tool: str, facts: Facts | None = None, /, **arguments: object) -> None:
        self.tool, self.facts, self.arguments = tool, facts or {}, arguments
        self.source: str | None = None
        self.refusal: str | None = None

    def by(self, source: str) -> Self:
        """Another than the story's own writer takes this step."""
        self.source = source
        return self

    def refused_with(self, words: str) -> Self:
        """Such a refusal is an acknowledgement."""
        self.refusal = words
        return self


def at_board(action: str, facts: Facts | None = None, /, **fields: object) -> Step:
    return Step(action, facts, **fields).by("board")


def at_terminal(command: str, facts: Facts, *words: str) -> Step:
    return Step(command, facts, words=words).by("cli")


Steps = Generator[Step, str]
Story = Callable[[str], Steps]
PENDING, STARTED = ("pending", None), ("in-progress", None)
# Long enough that a write takes several pages.
BALLAST = "The session expires while the form is open. " * 500
FIND = "INVESTIGATION.md"
PLAN = "SOLUTION_PLAN.md"


def set_up(_name: str) -> Steps:
    """The tasks that everyone writes to."""
    yield Step("write_investigation", task_id="findings", content=f"{BALLAST}\nEND\n")
    yield Step("write_investigation", task_id="shared", content="Why")
    yield Step("write_solution_plan", task_id="shared", content="How")
    yield Step("write_checklist", task_id="shared", checklist=[])


def wind_up(_name: str) -> Steps:
    """Any call on a queue finishes a move that a kill cut off."""
    yield Step("next_queue_item", category="shared")


def own_task(name: str) -> Steps:
    def text(file: str, content: str) -> Facts:
        return {("text", name, file): content}

    first, second = f"{name}-1", f"{name}-2"
    listed = [{"label": first, "status": "pending"}]
    yield Step("write_investigation", text(FIND, f"Old {BALLAST}"), task_id=name, content=f"Old {BALLAST}")
    yield Step("write_solution_plan", text(PLAN, BALLAST), task_id=name, content=BALLAST)
    yield Step("write_checklist", {("item", name, first): PENDING}, task_id=name, checklist=listed)
    change = {"document": "investigation", "old_text": "Old", "new_text": "New"}
    yield Step("edit_document", text(FIND, f"New {BALLAST}"), task_id=name, **change)
    flagged: Facts = {("flag", name, "plan"): "Too slow", ("journal", name, f"{PLAN}: Too slow"): 1}
    yield Step("flag_document", flagged, task_id=name, document="plan", reason="Too slow")
    # The next claim is refused unless this was stored.
    yield Step("confirm_document", {("flag", name, "plan"): None}, task_id=name, document="plan")
    yield Step("claim_checklist_item", {("item", name, first): STARTED, ("claim", first): name}, id=name, agent=name)
    yield Step("add_checklist_item", {("item", name, second): PENDING}, task_id=name, task_label=second)
    yield Step("remove_checklist_item", {("item", name, second): None}, task_id=name, task_label=second)
    yield finish_item(name, first)
    later = f"{name}-later"
    links = {("field", name, "follow_ups"): [later], ("field", later, "follow_up_of"): name}
    yield Step("add_follow_up", links, task_id=name, title=later)
    yield Step("run_checks", task_id=name)
    yield Step("update_task", {("field", name, "priority"): "high"}, task_id=name, priority="high", tags=["code"])
    yield Step("complete_task", {("field", name, "status"): "done"}, task_id=name)
    yield Step("process_tasks", limit=50, specific_tag="code")
    # Anyone's run may take the tag off, at any moment from the completion on. By now one of them has.
    yield Step("get_task", {("tag", name, "code"): None}, task_id=name)


def shared_item(name: str) -> Steps:
    item = ("item", "shared", name)
    yield Step("add_checklist_item", {item: PENDING}, task_id="shared", task_label=name)
    yield Step("claim_checklist_item", {item: STARTED, ("claim", name): name}, id="shared", agent=name, task_label=name)
    yield Step("read_checklist", task_id="shared")
    yield finish_item("shared", name)
    yield Step("remove_checklist_item", {item: None}, task_id="shared", task_label=name)


def ordered_items(name: str) -> Steps:
    """Each of these calls writes both the checklist and the record."""
    first, second, renamed = f"{name}-1", f"{name}-2", f"{name}-3"

    def item(label: str, state: object, **details: object) -> Facts:
        return {("item", "shared", label): state} | {(key, "shared", label): value for key, value in details.items()}

    def change(tool: str, facts: Facts, label: str, **arguments: object) -> Step:
        return Step(tool, facts, task_id="shared", task_label=label, **arguments)

    yield change("add_checklist_item", item(first, PENDING, detail=name), first, detail=name)
    yield change("add_checklist_item", item(second, PENDING, after=[first]), second, after=[first])
    yield change("set_checklist_item_status", item(second, ("pending", name)), second, status="pending", notes=name)
    replaced = item(second, ("pending", "Later")) | {("journal", "shared", name): 1}
    yield change("set_checklist_item_status", replaced, second, status="pending", notes="Later")
    moved = item(first, None, detail=None) | item(renamed, PENDING, detail=name)
    moved[("after", "shared", second)] = [renamed]
    yield change("rename_checklist_item", moved, first, new_label=renamed).by("board")
    yield change("remove_checklist_item", item(second, None, after=None), second).by("board")
    yield change("remove_checklist_item", item(renamed, None, detail=None), renamed)


def archived_dependency(name: str) -> Steps:
    old, waits = f"{name}-old", ("field", name, "dependencies")
    yield Step("create_task", title=old)
    yield Step("create_task", {waits: [old]}, title=name, dependencies=[old])
    yield at_board("archive_task", {waits: [f"_archive/{old}"]}, task_id=old)


def shared_texts(name: str) -> Steps:
    change = {"document": "investigation", "old_text": "END", "new_text": f"{name}\nEND"}
    yield Step("edit_document", {("line", "findings", name): 1}, task_id="findings", **change)
    yield Step("add_comment", {("line", "shared", f"On {name}"): 1}, task_id="shared", comment=f"On {name}")
    yield Step("update_task", {("line", "shared", name): 1}, task_id="shared", append_description=name)


def shared_queue(name: str) -> Steps:
    yield Step("add_queue_item", {("queued", name): "tasks"}, category="shared", text=name)
    if text := json.loads((yield Step("next_queue_item", category="shared")))["text"]:
        yield Step("complete_queue_item", {("queued", text): "complete"}, category="shared", text=text)


def timed_task(name: str) -> Steps:
    status, running, sessions = ("field", name, "status"), ("running", name), ("sessions", name)
    yield Step("create_task", {status: "not_started", ("activity", name): 1}, title=name)
    yield Step("start_timer", {status: "in_progress", running: 1, sessions: 1}, task_id=name)
    yield Step("pause_timer", {status: "paused", running: None}, task_id=name)
    yield Step("start_timer", {status: "in_progress", running: 1, sessions: 2}, task_id=name)
    yield Step("stop_timer", {status: "blocked", running: None}, task_id=name, final_status="blocked")
    yield Step("update_task_status", {status: "dropped"}, task_id=name, status="dropped", reason="Superseded")


def project(name: str) -> Steps:
    old, new = f"{name}-old", f"{name}-new"
    yield Step("create_project", {("project", name): "First"}, name=name, description="First")
    yield Step("update_project", {("project", name): "Second"}, project_id=name, description="Second")
    batch: list[Json] = [{"title": old}, {"title": new, "project_id": name, "dependencies": [old]}]
    title, member, waits = ("field", old, "title"), ("field", new, "project_id"), ("field", new, "dependencies")
    yield Step("bulk_create_tasks", {title: old, member: name, waits: [old]}, tasks=batch)
    yield Step("delete_task", {title: None, ("field", f"_archive/{old}", "title"): old, waits: None}, task_id=old)
    yield Step("delete_project", {("project", name): None, member: None}, project_id=name)


def note(name: str) -> Steps:
    yield Step("notes_create", {("line", "_notes", name): 1}, title=name, body=f"{BALLAST}\n{name}")
    yield Step("notes_add_tag", {("note tag", name): True}, note_id=name, tag="checked")
    yield Step("notes_remove_tag", {("note tag", name): None}, note_id=name, tag="checked")


def question(name: str) -> Steps:
    yield Step("ask_user", {("question", name): "pending", ("notified", name): 1, ("unread", name): 1}, question=name)
    yield Step("update_setting", {("setting", name): "On"}, key=name, value="On")
    for news in json.loads((yield Step("list_notifications")))["notifications"]:
        if news["message"].endswith(f": {name}"):
            yield Step("mark_notification_read", {("unread", name): None}, notification_id=news["id"])
            yield at_board("mark_notification_read", notification_id=str(news["id"]))
            yield at_board("remove_notification", {("notified", name): None}, notification_id=str(news["id"]))


def tidying(_name: str) -> Steps:
    yield Step("mark_all_notifications_read", {("unread",): None})
    yield Step("clear_notifications", {("notified",): None, ("unread",): None})
    yield Step("clear_activity_log", {("activity",): None})


def at_the_board(name: str) -> Steps:
    yield Step("add_checklist_item", {("item", "shared", name): PENDING}, task_id="shared", task_label=name)
    yield Step("add_comment", {("line", "shared", name): 1}, task_id="shared", comment=name)
    yield Step("create_task", {("field", name, "title"): name, ("activity", name): 1}, title=name)
    yield finish_item("shared", name)


def at_the_terminal(name: str) -> Steps:
    yield Step("edit", {("tag", "shared", name): True}, words=["shared", "--tag", name])
    yield Step("queue add", {("queued", name): "tasks"}, words=["shared", name])
    yield Step("add", {("field", name, "title"): name, ("activity", name): 1}, words=[name])


def finish_item(task: str, label: str) -> Step:
    facts: Facts = {("item", task, label): ("done", label), ("claim", label): None}
    return Step("set_checklist_item_status", facts, task_id=task, task_label=label, status="done", notes=label)


# With how often each is picked.
AGENTS: dict[Story, float] = {
    shared_item: 6,
    shared_texts: 4,
    ordered_items: 3,
    shared_queue: 3,
    own_task: 2,
    timed_task: 2,
    project: 2,
    note: 1,
    archived_dependency: 1,
    question: 2,
    tidying: 0.1,
}
