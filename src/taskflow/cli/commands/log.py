"""Reading the audit log."""

from itertools import islice

import click

from taskflow.cli import terminal
from taskflow.cli.project import json_option, with_workspace
from taskflow.model.text import one_line
from taskflow.store import audit_reader, audit_trail
from taskflow.store.audit_reader import Entry
from taskflow.store.workspace import Workspace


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
    past = audit_trail.newest_first(workspace, task_id) if task_id else audit_reader.newest_first(workspace)
    if task_id:
        arriving = (entry for entry in arriving if audit_trail.is_about(entry, task_id))
    latest = list(islice(filter(wanted, past), limit))[::-1]
    if as_json and not follow:
        return terminal.say_json(latest)
    if not (latest or follow):
        terminal.say("No such calls in the log.")
    for entries in (latest, filter(wanted, arriving)):
        for entry in entries:
            show(entry)
    return None


def _line(entry: Entry) -> str:
    when = str(entry.get("timestamp", ""))[:19].replace("T", " ")
    outcome = f"ERROR {entry['error']}" if "error" in entry else str(entry.get("result", "")).partition("\n")[0]
    about = entry.get("task_id") or ", ".join(audit_trail.created_by(entry))
    tool, task = (one_line(str(value or "-"), 60) for value in (entry["tool"], about))
    return f"{when}  {entry.get('source', 'mcp')!s:5}  {tool:25}  {task}  {one_line(outcome)}"
