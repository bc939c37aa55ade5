"""The default toolset: investigation, plan and checklist."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, TypeVar

from taskflow.host.progress import Progress
from taskflow.model.checklist import ItemStatus
from taskflow.model.documents import Document
from taskflow.model.item_details import Entry, ItemDetails
from taskflow.model.pages import Page, paginate
from taskflow.model.phases import Phase
from taskflow.model.shapes import View
from taskflow.model.status import Priority, Status
from taskflow.model.steps import Action, Notice, Result, Step, Subject
from taskflow.roles import ROLES, Role
from taskflow.server import guidance
from taskflow.server.arguments import schema_of
from taskflow.server.toolset import UNFILLED, Handler, Toolset
from taskflow.store.workspace import Workspace
from taskflow.text import count, quote_list
from taskflow.wording import AgentWording
from taskflow.workflow.changes import drift
from taskflow.workflow.checklists import claims, items
from taskflow.workflow.documents import flags, writing
from taskflow.workflow.finding import current, resume, search, views
from taskflow.workflow.gates import completion
from taskflow.workflow.proving import reporting
from taskflow.workflow.tasks import follow_ups
from taskflow.workflow.tasks.calls import Caller
from taskflow.workflow.tasks.catalog import Catalog, Filters
from taskflow.workflow.tasks.task import load

T = TypeVar("T")

toolset = Toolset()

Prose = Annotated[Document, {"enum": ["investigation", "plan"]}]
WorkTree = Annotated[str | None, "If in a git worktree, its path"]

_NO_TASKS = "No tasks yet. Start one with write_investigation."


class Outcome(StrEnum):
    DONE = "done"
    DROPPED = "dropped"


@toolset.tool(destructive=True, idempotent=True, always_load=True)
def write_investigation(
    workspace: Workspace,
    task_id: Annotated[str, "Like login-timeout or auth/login"],
    content: str | None = None,
    template: Annotated[str | None, "If a reply lists any"] = None,
) -> Result:
    """Phase 1. Start a task, or replace its findings, in Markdown: symptom, cause, and evidence as path:line."""
    return writing.write(workspace, task_id, Document.INVESTIGATION, content, (template or "").strip())


@toolset.tool(destructive=True, idempotent=True)
def write_solution_plan(workspace: Workspace, task_id: str, content: str | None = None) -> Result:
    """Phase 2. Write or replace the plan, in Markdown: approach, alternatives, how to verify. Needs the
    investigation."""
    return writing.write(workspace, task_id, Document.PLAN, content)


@toolset.tool(destructive=True, idempotent=True)
def write_checklist(
    workspace: Workspace, task_id: str, checklist: Annotated[list[object] | None, {"items": schema_of(Entry)}] = None
) -> Result:
    """Phase 3. Write or replace the whole checklist; labels must be unique. Needs the plan. Beside other
    agents, use the item tools."""
    return writing.write_checklist(workspace, task_id, checklist)


@toolset.tool(read_only=True)
def read_investigation(workspace: Workspace, task_id: str) -> str:
    """Read the investigation."""
    return writing.read(workspace, task_id, Document.INVESTIGATION)


@toolset.tool(read_only=True)
def read_solution_plan(workspace: Workspace, task_id: str) -> str:
    """Read the plan."""
    return writing.read(workspace, task_id, Document.PLAN)


@toolset.tool(read_only=True)
def read_checklist(workspace: Workspace, task_id: str) -> str:
    """Read the checklist, as JSON."""
    return writing.read(workspace, task_id, Document.CHECKLIST)


@toolset.tool(idempotent=True)
def add_checklist_item(
    workspace: Workspace, task_id: str, task_label: str, after: list[str] | None = None, detail: str | None = None
) -> Result:
    """Append a pending item."""
    details = ItemDetails(after=after or [], detail=detail or "") if after or detail else None
    return items.add(workspace, task_id, task_label, details)


@toolset.tool(destructive=True, idempotent=True)
def set_checklist_item_status(
    workspace: Workspace,
    task_id: str,
    task_label: str,
    status: ItemStatus,
    notes: Annotated[str, 'What was done, how it was checked. Omit to keep it until done; "" clears'] | None = None,
    tests: Annotated[list[str] | None, "The tests that show it, by name"] = None,
) -> Result:
    """Update one item. in-progress takes or renews its claim; any other status ends it."""
    return items.set_status(workspace, task_id, task_label, status, notes, tests)


@toolset.tool(destructive=True, idempotent=True)
def remove_checklist_item(workspace: Workspace, task_id: str, task_label: str) -> Result:
    """Remove one item. An unfinished one is recorded, and listed at completion."""
    return items.remove(workspace, task_id, task_label)


@toolset.tool(read_only=True, always_load=True)
def resume_task(
    workspace: Workspace, wording: AgentWording, caller: Caller, task_id: str | None = None, brief: bool = False
) -> Result:
    """Get up to speed: phase, findings, plan, checklist, warnings, next step. brief omits the documents. Without
    task_id, the open task last worked on."""
    if task_id:
        task, others = load(workspace, task_id).require_existing(), []
    else:
        task, others = current.latest_open(workspace, caller.task_id)
    if task is None:
        reply = wording.notice(Notice("No open task.", Step(Action.START_TASK)))
        return Result(reply if brief else guidance.with_new_task(reply, wording))
    aside = f"Other open tasks: {quote_list(others)}." if others else ""
    text = resume.state(task, wording) if brief else guidance.resume(task, wording, aside)
    return Result(text, subject=None if task_id else Subject(task.id))


@toolset.tool(read_only=True)
def list_tasks(
    workspace: Workspace,
    wording: AgentWording,
    status: Status | None = None,
    phase: Phase | None = None,
    project_id: str | None = None,
    priority: Priority | None = None,
    tag: str | None = None,
    ready: Annotated[bool, "Open, not blocked, and no open dependency"] | None = None,
    limit: int | None = None,
    cursor: str | None = None,
) -> str:
    """List tasks, one line each, most urgent first."""
    catalog = Catalog(workspace)
    page = paginate(catalog.select(Filters(status, phase, project_id, priority, tag, ready)), limit, cursor)
    drift.mark(catalog, page.entries)
    text = _paged(page, map(catalog.line, page.entries)) if catalog.tasks else _NO_TASKS
    if project_id and not page.total and (in_use := sorted({task.project_key for task in catalog.tasks} - {""})):
        text += f"\nProject ids in use: {quote_list(in_use, 10)}."
    return f"{text}\nWarning: {wording.notice(catalog.warning)}" if catalog.warning else text


@toolset.tool(read_only=True)
def search_tasks(
    workspace: Workspace, wording: AgentWording, query: str, limit: int | None = None, cursor: str | None = None
) -> str:
    """Find earlier tasks and notes by words or a symptom. Use it before investigating."""
    page = search.search(workspace, query, limit, cursor)

    def lines(hits: Iterable[search.Hit]) -> list[str]:
        return [f"{' | '.join(filter(None, [h.id, h.title, h.stage]))}\n  {h.where}: {h.snippet}" for h in hits]

    exact = [hit for hit in page.entries if not hit.partial]
    text = _paged(Page(exact, page.total, page.next_cursor), lines(exact))
    if near := lines(page.entries[len(exact) :]):
        text = "\n".join([text, "Partial matches:", *near])
    return guidance.after_search(text, wording)


@toolset.tool(destructive=True)
def edit_document(
    workspace: Workspace,
    task_id: str,
    document: Prose,
    old_text: Annotated[str, "Must occur exactly once"],
    new_text: str,
) -> Result:
    """Replace one passage of a document."""
    return writing.edit(workspace, task_id, document, old_text, new_text)


@toolset.tool(idempotent=True)
def confirm_document(workspace: Workspace, task_id: str, document: Document) -> Result:
    """Say that a stale or flagged document holds."""
    return writing.confirm(workspace, task_id, document)


@toolset.tool(idempotent=True)
def flag_document(workspace: Workspace, task_id: str, document: Prose, reason: str) -> Result:
    """Mark a document as wrong. Work stops until it is revised or confirmed."""
    return flags.flag(workspace, task_id, document, reason)


@toolset.tool(idempotent=True)
def add_follow_up(workspace: Workspace, task_id: str, title: str, description: str | None = None) -> Result:
    """Record other work as a later task."""
    return follow_ups.add(workspace, task_id, title, description)


@toolset.tool()
def claim_checklist_item(
    workspace: Workspace,
    task_id: str,
    agent: Annotated[str, "Your name"],
    task_label: Annotated[str, "Omit to get the first free item"] | None = None,
) -> Result:
    """Phase 4. Take an item before working on it. Nobody else gets it."""
    return claims.claim(workspace, task_id, agent, task_label)


@toolset.tool(open_world=True)
def run_checks(
    workspace: Workspace,
    progress: Progress,
    task_id: str,
    check: str | None = None,
    revised: Annotated[str | None, "Why you changed a wrong test"] = None,
    work_tree: WorkTree = None,
) -> Result:
    """Run the checks, or one. Names failing tests."""
    return reporting.run_checks(workspace, task_id, check, progress, work_tree, revised)


@toolset.tool(idempotent=True, open_world=True)
def complete_task(
    workspace: Workspace,
    progress: Progress,
    task_id: str,
    summary: str | None = None,
    outcome: Outcome = Outcome.DONE,
    unproved_reason: Annotated[str | None, "Why no test can show the change"] = None,
    work_tree: WorkTree = None,
) -> Result:
    """Phase 5. Close a task. done needs every item done and nothing stale, and runs the checks;
    if it times out, call again. dropped closes it unfinished, with the reason in summary."""
    closing = completion.CloseRequest(summary, unproved_reason, work_tree)
    if outcome is Outcome.DROPPED:
        return completion.drop(workspace, task_id, closing)
    return completion.complete(workspace, task_id, closing, progress)


@toolset.resource("taskflow://tasks", "application/json")
def tasks(workspace: Workspace) -> list[View]:
    """All tasks, most urgent first."""
    catalog = Catalog(workspace)
    return [views.summary(catalog, task) for task in catalog.tasks]


@toolset.resource("taskflow://tasks/{+task_id}/{file}", "text/markdown")
def task_file(workspace: Workspace, task_id: str, file: str) -> str:
    """One file of a task, such as INVESTIGATION.md, SOLUTION_PLAN.md or CHECKLIST.json."""
    return writing.read_file(workspace, task_id, file)


def _phase_prompt(role: Role) -> Handler:
    def render(workspace: Workspace, task_id: str) -> str:
        if task_id == UNFILLED:
            return (
                f"{role.instructions}\n\n## The task now\n\nIts id is '{task_id}'. Unless it is new, call resume_task."
            )
        task, wording = load(workspace, task_id), AgentWording(workspace, role)
        if role.name == "investigator" and not task.folder.exists:
            state = guidance.with_new_task(f"Task '{task.id}' is new.", wording)
        else:
            state = guidance.resume(task.require_existing(), wording)
        return f"{role.instructions}\n\n## The task now\n\n{state}"

    return Handler(render, role.prompt, role.purpose)


toolset.add_prompts(lambda _: map(_phase_prompt, ROLES.values()))


def _paged(page: Page[T], lines: Iterable[str]) -> str:
    total = count(page.total, "task")
    heading = total if len(page.entries) == page.total else f"{len(page.entries)} of {total}"
    more = [f'More: cursor="{page.next_cursor}"'] if page.next_cursor else []
    return "\n".join([heading, *lines, *more])
