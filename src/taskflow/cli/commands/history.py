"""The audit log, history and the archive."""

from itertools import islice

import click

from taskflow.cli import terminal
from taskflow.cli.project import EnumChoice, for_each_task, json_option, run_logged, task_argument, with_workspace
from taskflow.model.documents import Document
from taskflow.model.status import Status
from taskflow.store import audit_reader
from taskflow.store.audit_reader import Entry
from taskflow.store.workspace import Workspace
from taskflow.text import one_line
from taskflow.workflow.archive import Archive
from taskflow.workflow.documents import versions
from taskflow.workflow.gates import approval
from taskflow.workflow.tasks.catalog import Catalog, Filters
from taskflow.workflow.tasks.task import Task, load


@click.command()
@task_argument()
@click.argument("document", type=EnumChoice(Document), required=False)
@json_option
@with_workspace
def history(workspace: Workspace, task_id: str, document: Document | None, as_json: bool) -> None:
    """List the earlier versions of a task's documents."""
    task = load(workspace, task_id)
    found = [(d, v) for d in ([document] if document else Document) for v in versions.list_versions(task, d)]
    if not found:
        task.require_existing()
    if as_json:
        keys = ("document", "version", "saved_at", "size_bytes", "current")
        values = ((d, v.number, v.saved_at, v.size_bytes, v.is_current) for d, v in found)
        terminal.say_json([dict(zip(keys, row, strict=True)) for row in values])
    elif found:
        rows = [
            (
                d,
                str(v.number),
                v.saved_at[:19].replace("T", " "),
                f"{v.size_bytes:,}",
                "current" if v.is_current else "",
            )
            for d, v in found
        ]
        terminal.table(("DOCUMENT", "VERSION", "SAVED", "BYTES", ""), rows)
    else:
        terminal.say("No versions yet.")


@click.command()
@task_argument()
@click.argument("document", type=EnumChoice(Document), default="plan")
@click.argument("old", type=int, required=False)
@click.argument("new", type=int, required=False)
@click.option("--since-approval", is_flag=True, help="All changes to the plan since you approved or rejected it.")
@json_option
@with_workspace
def diff(
    workspace: Workspace,
    task_id: str,
    document: Document,
    old: int | None,
    new: int | None,
    since_approval: bool,
    as_json: bool,
) -> None:
    """Show a document's changes; by default the plan's last one.

    OLD and NEW are version numbers from `taskflow history`. Without NEW, it is the current text.
    """
    task = load(workspace, task_id)
    if since_approval and (document is not Document.PLAN or old is not None):
        raise click.UsageError("--since-approval is about the plan, and takes no version.")
    changes = _since_verdict(task) if since_approval else versions.diff(task, document, old, new)
    if as_json:
        terminal.say_json({"document": document, "diff": changes})
    else:
        terminal.say_diff(changes or "No difference.")


@click.command()
@task_argument()
@click.argument("document", type=EnumChoice(Document))
@click.argument("version", type=int, required=False)
@with_workspace
def restore(workspace: Workspace, task_id: str, document: Document, version: int | None) -> None:
    """Bring back a version of a document; by default the last.

    The text that it replaces stays in history, so a restore can be undone too.
    """
    run_logged(workspace, lambda: versions.restore(workspace, task_id, document, version))


@click.command("archive")
@task_argument("task_ids", nargs=-1)
@click.option("--done", is_flag=True, help="Archive every task that is done.")
@with_workspace
def archive_tasks(workspace: Workspace, task_ids: tuple[str, ...], done: bool) -> None:
    """Move tasks to .tasks/_archive, where search still finds them."""
    if done is bool(task_ids):
        raise click.UsageError("Give either task ids or --done.")
    if done and not (task_ids := tuple(task.id for task in Catalog(workspace).select(Filters(Status.DONE)))):
        terminal.say("No task is done.")
    archive = Archive(workspace)
    with archive.in_bulk():
        for_each_task(workspace, task_ids, lambda task_id: f"Archived as '{archive.put(task_id)}'")


@click.command()
@task_argument("task_ids", nargs=-1, required=True)
@with_workspace
def unarchive(workspace: Workspace, task_ids: tuple[str, ...]) -> None:
    """Bring tasks back from the archive."""
    archive = Archive(workspace)
    for_each_task(workspace, task_ids, lambda task_id: f"Brought back '{archive.bring_back(task_id)}'")


@click.command()
@click.argument("task_id", metavar="[ID]", required=False)
@click.option("--task", metavar="ID", help="Only calls about this task; the same as giving ID.")
@click.option("--errors", is_flag=True, help="Only calls that failed or were refused.")
@click.option("-n", "--limit", type=click.IntRange(min=0), default=50, show_default=True, help="How many to show.")
@click.option("-f", "--follow", is_flag=True, help="Keep showing calls as they happen.")
@json_option
@with_workspace
def log(
    workspace: Workspace, task_id: str | None, task: str | None, errors: bool, limit: int, follow: bool, as_json: bool
) -> None:
    """Show the latest calls from the audit log.

    With --json it prints an array; with --follow too, one object a line.
    """
    task_id = task_id or task

    def wanted(entry: Entry) -> bool:
        return not errors or "error" in entry

    def show(entry: Entry) -> None:
        terminal.say_json(entry, one_line=True) if as_json else terminal.say(_line(entry))

    arriving = audit_reader.follow(workspace) if follow else iter(())
    past = audit_reader.about_task(workspace, task_id) if task_id else audit_reader.newest_first(workspace)
    if task_id:
        arriving = (entry for entry in arriving if audit_reader.is_about(entry, task_id))
    latest = list(islice(filter(wanted, past), limit))[::-1]
    if as_json and not follow:
        return terminal.say_json(latest)
    if not (latest or follow):
        terminal.say("No such calls in the log.")
    for entries in (latest, filter(wanted, arriving)):
        for entry in entries:
            show(entry)
    return None


def _since_verdict(task: Task) -> str:
    if not ("approval" in task.record or "change_request" in task.record):
        task.require_text(Document.PLAN)
        raise click.ClickException("Nobody has approved or rejected this plan.")
    since, changes = approval.changes_since_verdict(task) or ("", "")
    if changes is None:
        raise click.ClickException(f"The plan has changed since {since}, but this machine doesn't have the old text.")
    return changes


def _line(entry: Entry) -> str:
    when = str(entry.get("timestamp", ""))[:19].replace("T", " ")
    outcome = f"ERROR {entry['error']}" if "error" in entry else str(entry.get("result", "")).partition("\n")[0]
    about = entry.get("task_id") or ", ".join(audit_reader.created_by(entry))
    tool, task = (one_line(str(value or "-"), 60) for value in (entry["tool"], about))
    return f"{when}  {entry.get('source', 'mcp')!s:5}  {tool:25}  {task}  {one_line(outcome)}"
