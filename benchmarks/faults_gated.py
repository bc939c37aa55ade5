"""The fault run's work in a project with every gate on, where agents and people take turns on each task."""

import re

from faults_ledger import Facts
from faults_stories import PENDING, Step, Steps, Story, at_board, at_terminal, finish_item

SETTINGS = "[gates]\napproval = true\nproof = 'explain'\n\n[checks.tests]\nrun = 'true'\n"


def set_up(_name: str) -> Steps:
    page = yield Step("/inbox").by("page")
    yield at_board("trust_checks", commands=_hidden(page, "commands"))


def _hidden(page: str, field: str) -> str:
    return re.findall(rf'name="{field}" value="(\w+)"', page)[0]


def _propose(name: str, *labels: str) -> Step:
    steps = [{"label": labels[0], "detail": name}, *({"label": label, "after": [labels[0]]} for label in labels[1:])]
    proposal = Step("write_checklist", {("proposal", name): [*labels]}, task_id=name, checklist=steps)
    return proposal.refused_with("kept as a proposal")


def _plan(name: str, *labels: str) -> Steps:
    yield Step("write_investigation", task_id=name, content="Why")
    yield Step("write_solution_plan", task_id=name, content="How")
    yield _propose(name, *labels)


def _installed(name: str, via: str, *labels: str) -> Facts:
    details = {("detail", name, labels[0]): name} | {("after", name, label): [labels[0]] for label in labels[1:]}
    items = {("item", name, label): PENDING for label in labels}
    return {("approved via", name): via, ("proposal", name): None, **items, **details}


def reviewed_task(name: str) -> Steps:
    first, second, flag = f"{name}-1", f"{name}-2", ("flag", name, "plan")
    yield from _plan(name, first)
    yield at_terminal("reject", {("journal", name, "Too vague"): 1}, name, "-m", "Too vague")
    yield Step("edit_document", task_id=name, document="plan", old_text="How", new_text="Exactly how")
    yield _propose(name, first, second)
    seen = _hidden((yield Step(f"/review/{name}").by("page")), "seen")
    yield at_board("review", _installed(name, "board", first, second), task_id=name, verdict="approve", seen=seen)
    yield Step("flag_document", {flag: "Too slow"}, task_id=name, document="plan", reason="Too slow")
    seen = _hidden((yield Step(f"/tasks/{name}").by("page")), "seen")
    yield at_board("confirm_document", {flag: None}, task_id=name, document="plan", seen=seen)
    yield Step("flag_document", {flag: "Too fast"}, task_id=name, document="plan", reason="Too fast")
    yield at_terminal("confirm", {flag: None}, name)


def _ready_to_complete(name: str) -> Steps:
    yield from _plan(name, name)
    yield at_terminal("approve", _installed(name, "command", name), name)
    yield Step("run_checks", task_id=name)
    yield finish_item(name, name)


def _closed(name: str, reason: str) -> Facts:
    return {("field", name, "status"): "done", ("verdict", name): ("checked", reason), ("evidence", name): 1}


def excused_task(name: str) -> Steps:
    yield from _ready_to_complete(name)
    excuse = {"summary": name, "unproved_reason": "A refactoring"}
    yield Step("complete_task", _closed(name, "A refactoring"), task_id=name, **excuse)
    reopened: Facts = {("field", name, "status"): "in_progress", ("verdict", name): None, ("approved via", name): None}
    kept: Facts = {("journal", name, f"As done. {name}"): 1, ("item", name, "Sent back: Not yet"): PENDING}
    yield at_board("send_back", reopened | kept, task_id=name, reason="Not yet")


def accepted_task(name: str) -> Steps:
    yield from _ready_to_complete(name)
    yield Step("complete_task", task_id=name).refused_with("not proved")
    yield at_board("complete_unproved", _closed(name, "I tried it"), task_id=name, reason="I tried it")


# With how often each is picked.
AGENTS: dict[Story, float] = {reviewed_task: 1, excused_task: 1, accepted_task: 1}
