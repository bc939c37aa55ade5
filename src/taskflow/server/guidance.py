"""Getting a team's rules and templates to an agent, at the moment when it needs them and only once.

A full resume and a phase's prompt are for a reader with no memory, so they always carry them. Any other reply
carries what this server has not yet sent to that role for that task.
"""

import threading
from collections.abc import Iterable, Iterator

from taskflow.model import ids
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, explain
from taskflow.model.phases import ROLE_OF_PHASE, Phase
from taskflow.model.steps import Action, Notice, Step
from taskflow.store.workspace import Workspace, display_path
from taskflow.text import quote_list
from taskflow.wording import AgentWording, role_for
from taskflow.workflow.finding.resume import describe, with_sections
from taskflow.workflow.rules import advice, templates
from taskflow.workflow.tasks.feature import Section
from taskflow.workflow.tasks.task import Task, load

_INVESTIGATOR = ROLE_OF_PHASE[Phase.INVESTIGATE]
_NEW_TASK = ""
_TASKS_REMEMBERED = 100
_IN_FOLDER = Notice(f"see {display_path(ids.TEMPLATES)}")

INSTRUCTION = (
    "This project has its own rules and templates. Replies bring them; follow them. To get them for new work, call "
    "search_tasks, or write_investigation with no content."
)


class _Sent:
    """What each role has been given, by task. An agent that has no role counts as one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_role: dict[str, dict[str, set[int]]] = {}

    def latest_task(self, role: str) -> str:
        with self._lock:
            return next(filter(None, reversed(self._by_role.get(role, {}))), _NEW_TASK)

    def add(self, role: str, task_id: str, sections: Iterable[Section]) -> list[Section]:
        """Note these as sent, and return those that were not before."""
        with self._lock:
            by_task = self._by_role.setdefault(role, {})
            # What was sent before a task had an id belongs to the next task that this role takes up.
            known = by_task.pop(task_id) if task_id in by_task else by_task.pop(_NEW_TASK, set[int]())
            new = [section for section in sections if hash(section.text) not in known]
            by_task[task_id] = known | {hash(section.text) for section in new}
            if len(by_task) > _TASKS_REMEMBERED:
                del by_task[next(iter(by_task))]
            return new


def resume(task: Task, wording: AgentWording, aside: str = "") -> str:
    """The task in full, with the rules and the template for the work that is next."""
    sections = _for_task(task, wording.role_name, None)
    task.workspace.shared(_Sent).add(wording.role_name, task.id, sections)
    return describe(task, wording, aside, first=sections)


def with_new_task(reply: str, wording: AgentWording) -> str:
    """For a reader with no memory who is about to start a task."""
    sections = _for_new_task(wording.workspace) if wording.role_name in ("", _INVESTIGATOR) else []
    wording.workspace.shared(_Sent).add(wording.role_name, _NEW_TASK, sections)
    return with_sections(reply, sections, wording)


def after_search(reply: str, wording: AgentWording) -> str:
    """An agent that searches, and has no task in hand, is about to start one."""
    workspace, role = wording.workspace, wording.role_name
    if role not in ("", _INVESTIGATOR):
        return reply
    try:
        if latest := workspace.shared(_Sent).latest_task(role):
            task = load(workspace, latest)
            if task.folder.exists and not task.status.is_closed and role in ("", _whose_turn(task)):
                return reply
        new = workspace.shared(_Sent).add(role, _NEW_TASK, _for_new_task(workspace))
    except BrokenFile:  # The config. Searching doesn't need it.
        return reply
    return with_sections(reply, new, wording)


def after_change(reply: str, step: Step | None, wording: AgentWording) -> str:
    """`step` is the one that the reply names."""
    if not (step and step.task_id):
        return reply
    try:
        sections = _for_task(load(wording.workspace, step.task_id), wording.role_name, step)
    except BrokenFile:  # The change stands, and the next call says what has broken since.
        return reply
    new = wording.workspace.shared(_Sent).add(wording.role_name, step.task_id, sections)
    return with_sections(reply, new, wording)


def _for_new_task(workspace: Workspace) -> list[Section]:
    sections = [*_rules(workspace, "", [_INVESTIGATOR]), *_template(workspace, "", Document.INVESTIGATION)]
    return [*sections, *_variants(workspace)]


def _for_task(task: Task, role: str, step: Step | None) -> list[Section]:
    if task.status.is_closed or ids.is_archived(task.id):
        return []
    workspace, variant = task.workspace, task.record.get("template", "")
    if not (templates.is_in_use(workspace) or task.phase in (Phase.INVESTIGATE, Phase.PLAN)):
        return []
    roles = [role or _whose_turn(task)]
    due = [document for document in [_document_to_write(task)] if document]
    if step and task.phase is Phase.PLAN:  # The investigation is new, and its author may have seen none of this.
        roles = [role] if role else [_INVESTIGATOR, *roles]
        if templates.ignores_template(task, Document.INVESTIGATION):
            due.insert(0, Document.INVESTIGATION)
    sections = list(_rules(workspace, variant, roles))
    for document in dict.fromkeys(due):
        if role in ("", role_for(Step(Action.WRITE, document=document))):
            sections += _template(workspace, variant, document)
            sections += _variants(workspace) if document is Document.INVESTIGATION and not variant else ()
    return sections


def _whose_turn(task: Task) -> str:
    return role_for(advice.next_step(task)) or ROLE_OF_PHASE.get(task.phase, "")


def _document_to_write(task: Task) -> Document | None:
    step = advice.next_step(task)
    is_due = step.action in (Action.WRITE, Action.WRITE_MISSING, Action.ADD_SECTIONS)
    return step.document if is_due and step.document in templates.PROSE else None


def _rules(workspace: Workspace, variant: str, roles: list[str]) -> Iterator[Section]:
    yield from _file(workspace, variant, templates.RULES, "This project's rules")
    for role in dict.fromkeys(roles):
        yield from _file(workspace, variant, role, f"This project's rules for the {role}")


def _template(workspace: Workspace, variant: str, document: Document) -> Iterator[Section]:
    yield from _file(workspace, variant, document, f"Template for {document.file}: replace its prompts with your text")
    if required := workspace.config().gates.sections(document):
        text = f"{document.file} needs text of your own under {quote_list(required, 20)}."
        yield Section("Required sections", text, Notice("see config.toml"))


def _variants(workspace: Workspace) -> Iterator[Section]:
    try:
        names = templates.variants(workspace)
    except (BrokenFile, OSError):  # The rules' section has said so.
        return
    if names:
        how = "If one fits, first call write_investigation with it as template, and no content."
        yield Section("Templates for kinds of work", f"{quote_list(names, 30)}. {how}", _IN_FOLDER)


def _file(workspace: Workspace, variant: str, name: str, heading: str) -> Iterator[Section]:
    try:
        if found := templates.find(workspace, variant, name):
            yield Section(heading, found.text, Notice(f"read the rest in {found.path}"))
    except (BrokenFile, OSError) as error:
        yield Section(heading, f"Warning: It can't be read, so tell the user. {explain(error)}", _IN_FOLDER)
