"""Next steps in words: for an agent as tool calls, and for a person as commands.

A fact reads the same for everyone, so its sentence stands in the rule that finds it. Only steps differ by reader.
"""

import re
from collections.abc import Mapping

from taskflow.host.invocation import user_command
from taskflow.model.documents import Document
from taskflow.model.errors import notices_of
from taskflow.model.phases import PHASE_OF_DOCUMENT, ROLE_OF_PHASE
from taskflow.model.steps import Action, Notice, Result, Step
from taskflow.roles import ROLES, Role
from taskflow.store.workspace import Workspace

_TOOL_NOUNS = {Document.INVESTIGATION: "investigation", Document.PLAN: "solution_plan", Document.CHECKLIST: "checklist"}
_TOOLS = {
    Action.WRITE: "write_{}",
    Action.READ: "read_{}",
    Action.EDIT: "edit_document",
    Action.CONFIRM: "confirm_document",
    Action.SEARCH: "search_tasks",
    Action.RUN_CHECKS: "run_checks",
    Action.CLAIM_ITEM: "claim_checklist_item",
    Action.UPDATE_ITEM: "set_checklist_item_status",
    Action.ADD_ITEM: "add_checklist_item",
    Action.REMOVE_ITEM: "remove_checklist_item",
}
_PURPOSES = {
    Document.INVESTIGATION: "Investigate, and record the findings",
    Document.PLAN: "Choose a solution, and record it",
    Document.CHECKLIST: "Break the plan into steps",
}
_OWNERS = {
    **dict.fromkeys((Action.START_TASK, Action.TAKE_WORK), "investigator"),
    **dict.fromkeys((Action.PROPOSE, Action.RENAME_ITEMS), "architect"),
    **dict.fromkeys((Action.CLAIM_ITEM, Action.UPDATE_ITEM, Action.ADD_NOTES, Action.RESTORE_TESTS), "implementer"),
    Action.COMPLETE: "qa-specialist",
}
_ROLES_TOOLS = {tool for role in ROLES.values() for tool in role.tools}
_FOR_AGENTS = {
    Action.START_TASK: "Start one with write_investigation, or look for earlier work with search_tasks.",
    Action.TAKE_WORK: (
        "Start one with write_investigation, or take an item with claim_checklist_item or next_queue_item."
    ),
    Action.LIST_TASKS: "Call list_tasks for the ids.",
    Action.LIST_ARCHIVE: "search_tasks also finds archived tasks.",
    Action.SEARCH: "Call search_tasks.",
    Action.USE_TOOLS: "Use the taskflow tools, such as write_checklist, the item tools and complete_task.",
    Action.WRITE: "{purpose} with {writer}.",
    Action.WRITE_MISSING: "Call {writer} first.",
    Action.READ: "Call {reader} for all of it.",
    Action.EDIT: "Change it with edit_document.",
    Action.CONFIRM: "Revise it, or call confirm_document.",
    Action.REVISE_OR_CONFIRM: (
        "Check the {document} against the {upstream}, then revise it with {writer}, "
        "or call confirm_document if it still holds."
    ),
    Action.ADD_SECTIONS: "Add it with edit_document or {writer}.",
    Action.REVISE_PLAN: "Revise the plan as requested, with edit_document or write_solution_plan.",
    Action.REVISE_FOR_APPROVAL: (
        "Revise the plan with edit_document and send its steps with write_checklist, "
        "then ask the user to read the plan and run {on_task:approve}."
    ),
    Action.CLAIM_ITEM: "Take an item with claim_checklist_item, do it, and set it done with notes.",
    Action.CLAIM_FREE_ITEM: "Leave out task_label to get a free one.",
    Action.WORK_ON_ITEM: (
        "Do it, then set_checklist_item_status to done with notes. "
        "The lease lasts {detail}; set it in-progress to renew, or pending to give it back."
    ),
    Action.UPDATE_ITEM: "Finish each, and record it with set_checklist_item_status.",
    Action.ADD_ITEM: "Add it with add_checklist_item.",
    Action.REMOVE_ITEM: "Remove it with remove_checklist_item.",
    Action.ADD_NOTES: "Add them with set_checklist_item_status.",
    Action.RENAME_ITEMS: "Give each its own label with write_checklist.",
    Action.WAIT_FOR_HOLDERS: (
        "Every open item is in progress. If one is yours, finish it and set it done; else leave it to its holder."
    ),
    Action.FINISH_DEPENDENCIES: "Finish what this task depends on: {detail}.",
    Action.REPAIR_FILE: "Fix the file.",
    Action.REPAIR_RECORD: "Fix it in an editor. Don't delete the file: it holds approval, evidence and staleness.",
    Action.REPAIR_CHECKLIST: "Fix the file, or replace it with write_checklist.",
    Action.COMPLETE: "Check the work against the plan, then call complete_task.",
    Action.DROP: "If it shouldn't be finished, close it with outcome 'dropped'.",
    Action.TELL_USER: "Tell the user.",
    Action.RUN_CHECKS: "Call run_checks again.",
    Action.NAME_TESTS: "Add or fix that test, or correct `tests` with set_checklist_item_status.",
    Action.ADD_TEST: "For a proof, add a test that asserts on what the change does.",
    Action.RESTORE_TESTS: (
        "Put those tests back, and fix the source until they pass. If a test was wrong, say why with "
        "run_checks(revised=…)."
    ),
    Action.EXPLAIN_UNPROVED: (
        "If it can't have a proof, as with a refactoring or docs, call complete_task with unproved_reason."
    ),
    Action.COMPLETE_UNPROVED: ("Without a proof, only the user can complete it: ask them to run {on_task:complete}."),
    Action.NAME_WORK_TREE: (
        "Call run_checks or complete_task with work_tree set to the folder that you work in, such as {detail}."
    ),
    Action.LIFT_HOLD: (
        "They stay held until the user approves a plan that names them, or closes that task with {on_task:drop -m "
        "REASON}."
    ),
    Action.PROVE_LATER: "Report the verdict and any concern. For a proof, reopen an item, and remove that cause.",
    Action.REVISE_FLAGGED: (
        "Revise the {document} with edit_document or {writer}, or call confirm_document if it holds after all."
    ),
    Action.PROPOSE: (
        "Propose the steps with write_checklist, then ask the user to read the plan and run {on_task:approve}."
    ),
    Action.WAIT_FOR_ITEMS: (
        "Every open item is held, or waits for one that is. If one is yours, finish it and set it done; else stop here."
    ),
    Action.END_CLAIM: "Call set_checklist_item_status: done with the evidence in notes, or pending with what is left.",
    Action.CUT_SHORT: "Unless the user cancelled it, make the same call again: it takes up the runs where they are.",
    Action.NOTHING: "Nothing: the task is done.",
    Action.APPROVE: "Ask the user to read the plan and run {on_task:approve}.",
    Action.TRUST: "Ask the user to run {run:trust}.",
    Action.REOPEN: "To go on with it, ask the user to run {on_task:reopen}.",
    Action.UNARCHIVE: "An archived task is for reading only. To work on it, ask the user to run {on_task:unarchive}.",
    Action.RESTORE: "If that was other work, use another id, and ask the user to run {on_document:restore}.",
    Action.FIX_CONFIG: "Only the user may fix this file.",
    Action.SET_JUNIT: (
        "If its runner can write JUnit XML, the user can set `junit` on the check to that report's path, and its "
        "tests will count."
    ),
    Action.FOR_PERSON: "Ask the user to {detail}.",
    Action.FOR_AGENT: "{detail}",
}

_REVISE_OR_CONFIRM = "Have an agent revise the {document}. If it still holds, run {on_document:confirm}."
# An empty sentence is a step that means nothing to a person.
_FOR_PEOPLE = {
    Action.START_TASK: "Have an agent start one, or add one with {run:add}.",
    Action.TAKE_WORK: "",
    Action.LIST_TASKS: "Run {run:list} for the ids.",
    Action.LIST_ARCHIVE: "Run {run:list --archived} to see what it holds.",
    Action.SEARCH: "",
    Action.USE_TOOLS: "",
    Action.WRITE: "Have an agent write the {document}, or write {path} yourself.",
    Action.WRITE_MISSING: "Have an agent write the {document} first, or write {path} yourself.",
    Action.READ: "",
    Action.EDIT: "Edit {path}.",
    Action.CONFIRM: _REVISE_OR_CONFIRM,
    Action.REVISE_OR_CONFIRM: _REVISE_OR_CONFIRM,
    Action.ADD_SECTIONS: "Have an agent add that, or edit {path}.",
    Action.REVISE_PLAN: "Have an agent revise the plan as requested.",
    Action.REVISE_FOR_APPROVAL: "Have an agent revise the plan. Then read it, and run {on_task:approve}.",
    Action.CLAIM_ITEM: "Have an agent work through the open items.",
    Action.CLAIM_FREE_ITEM: "",
    Action.WORK_ON_ITEM: "",
    Action.UPDATE_ITEM: "Those must be finished first.",
    Action.ADD_ITEM: "",
    Action.REMOVE_ITEM: "",
    Action.ADD_NOTES: "Each needs notes that say how it was checked.",
    Action.RENAME_ITEMS: "Give each its own label in CHECKLIST.json.",
    Action.WAIT_FOR_HOLDERS: "Agents are working on every open item.",
    Action.FINISH_DEPENDENCIES: _FOR_AGENTS[Action.FINISH_DEPENDENCIES],
    Action.REPAIR_FILE: _FOR_AGENTS[Action.REPAIR_FILE],
    Action.REPAIR_RECORD: _FOR_AGENTS[Action.REPAIR_RECORD],
    Action.REPAIR_CHECKLIST: "Fix the file, or find an earlier version with {on_task:history}.",
    Action.COMPLETE: "Check the work against the plan, then run {on_task:complete}.",
    Action.DROP: "If it shouldn't be finished, run {on_task:drop -m REASON}.",
    Action.TELL_USER: "",
    Action.RUN_CHECKS: "Run the checks again.",
    Action.NAME_TESTS: "Have an agent add or fix that test, or correct `item_tests` in TASK.json.",
    Action.ADD_TEST: "For a proof, have an agent add a test that asserts on what the change does.",
    Action.RESTORE_TESTS: "Have an agent put those tests back, and fix the source.",
    Action.EXPLAIN_UNPROVED: "To complete it as it is, run {on_task:complete}.",
    Action.COMPLETE_UNPROVED: "To complete it as it is, run {on_task:complete}.",
    Action.NAME_WORK_TREE: "Name it with {on_task:complete --work-tree FOLDER}.",
    Action.LIFT_HOLD: "",
    Action.PROVE_LATER: "For a proof, reopen it, and have an agent remove that cause.",
    Action.REVISE_FLAGGED: _REVISE_OR_CONFIRM,
    Action.PROPOSE: "Read the plan, then run {on_task:approve}.",
    Action.WAIT_FOR_ITEMS: "Every open item is being worked on, or waits for one that is.",
    Action.END_CLAIM: "",
    Action.CUT_SHORT: "To go on from there, run {on_task:complete}.",
    Action.NOTHING: _FOR_AGENTS[Action.NOTHING],
    Action.APPROVE: "Read the plan, then run {on_task:approve}.",
    Action.TRUST: "To allow them, run {run:trust}.",
    Action.REOPEN: "To go on with it, run {on_task:reopen}.",
    Action.UNARCHIVE: "To work on it again, run {on_task:unarchive}.",
    Action.RESTORE: "To bring it back, run {on_document:restore}.",
    Action.FIX_CONFIG: "",
    Action.SET_JUNIT: "If its runner can write JUnit XML, set `junit` on the check to that report's path.",
    Action.FOR_PERSON: "To fix it, {detail}.",
    Action.FOR_AGENT: "",
}


class Wording:
    """A subclass has a sentence for every action, in which these are filled in:

    `{document}`, `{upstream}`, `{path}` and `{detail}` from the step; `{run:approve}`, a command that works as printed;
    `{on_task:approve}` and `{on_document:restore}`, the same with the task's id, and with the document too.
    """

    sentences: Mapping[Action, str]
    role: Role | None = None

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def step(self, step: Step) -> str:
        return self.sentences[step.action].format_map(self.placeholders(step))

    def notice(self, notice: Notice) -> str:
        if notice.step is None:
            return notice.text.rstrip()
        return f"{notice.text} {self.step(notice.step)}".strip()

    def describe(self, outcome: object) -> str:
        """A result or an error as text."""
        match outcome:
            case Result(headline, details, warnings, step):
                lines = [headline, *details, *(f"Warning: {self.notice(warning)}" for warning in warnings)]
                return "\n".join([*lines, *self.next_line(step)])
            case BaseException():
                return "\n".join(filter(None, map(self.notice, notices_of(outcome))))
            case _:
                return str(outcome)

    def next_line(self, step: Step | None) -> list[str]:
        return [f"Next: {sentence}"] if step and (sentence := self.step(step)) else []

    def placeholders(self, step: Step) -> dict[str, object]:
        document = step.document or Document.INVESTIGATION
        return {
            "document": document,
            "upstream": document.upstream,
            "path": f".tasks/{step.task_id or '<id>'}/{document.file}",
            "detail": step.detail,
            "run": _Command(self.workspace),
            "on_task": _Command(self.workspace, step.task_id),
            "on_document": _Command(self.workspace, step.task_id, document),
        }


class _Command:
    """Formats as a command line. That looks at the PATH, so it is done only for a sentence that has one."""

    def __init__(self, workspace: Workspace, *operands: str) -> None:
        self._workspace, self._operands = workspace, operands

    def __format__(self, words: str) -> str:
        command, *flags = words.split()
        return user_command(self._workspace, command, *self._operands, flags=flags)


class AgentWording(Wording):
    sentences = _FOR_AGENTS

    def __init__(self, workspace: Workspace, role: Role | None = None) -> None:
        """An agent with a `role` is never sent to a tool that the role lacks."""
        super().__init__(workspace)
        self.role = role

    @property
    def role_name(self) -> str:
        return self.role.name if self.role else ""

    def step(self, step: Step) -> str:
        if self.role is None:
            return super().step(step)
        owner = role_for(step)
        named = set(re.findall(r"\w+", super().step(step._replace(task_id="task", detail="")))) & _ROLES_TOOLS
        if named <= set(self.role.tools):
            return super().step(step)
        return (
            f"Hand over to the {owner}." if owner and owner != self.role.name else "Report this to whoever started you."
        )

    def placeholders(self, step: Step) -> dict[str, object]:
        return super().placeholders(step) | {
            "writer": tool_for(step._replace(action=Action.WRITE)),
            "reader": tool_for(step._replace(action=Action.READ)),
            "purpose": step.document and _PURPOSES[step.document],
        }


def role_for(step: Step) -> str | None:
    """Whose work a step is. None if it is the user's, or nobody's."""
    return ROLE_OF_PHASE[PHASE_OF_DOCUMENT[step.document]] if step.document else _OWNERS.get(step.action)


def tool_for(step: Step) -> str | None:
    """The one tool that takes this step, if there is one."""
    name = _TOOLS.get(step.action)
    return name and name.format(step.document and _TOOL_NOUNS[step.document])


class PersonWording(Wording):
    sentences = _FOR_PEOPLE
