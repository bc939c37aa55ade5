"""Steps as a person reads them: as commands, as files to edit, or as what the agent will do."""

from taskflow.model.steps import Action
from taskflow.wording import Wording
from taskflow.wording.agent import AgentWording

_REVISE_OR_CONFIRM = "Have an agent revise the {document}. If it still holds, run {on_document:confirm}."
# An empty sentence is a step that means nothing to a person.
_SENTENCES = {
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
    Action.FINISH_DEPENDENCIES: AgentWording.sentences[Action.FINISH_DEPENDENCIES],
    Action.REPAIR_FILE: AgentWording.sentences[Action.REPAIR_FILE],
    Action.REPAIR_RECORD: AgentWording.sentences[Action.REPAIR_RECORD],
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
    Action.NOTHING: AgentWording.sentences[Action.NOTHING],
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


class PersonWording(Wording):
    sentences = _SENTENCES
