"""Adding and editing tasks, and seeing where the time went."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from taskflow.cli import terminal
from taskflow.cli.project import EnumChoice, json_option, run_logged, task_argument, with_workspace
from taskflow.host.progress import Progress
from taskflow.model.shapes import View
from taskflow.model.status import Priority, Status
from taskflow.store.workspace import Workspace
from taskflow.text import duration
from taskflow.tracker import analytics, creation, tasks
from taskflow.tracker.fields import Changes
from taskflow.tracker.periods import Grouping, Period


def _field_options(command: Callable[..., None]) -> Callable[..., None]:
    def given(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
        return list(values) or None

    options = [
        click.option("-d", "--description"),
        click.option("--status", type=EnumChoice(Status)),
        click.option("-p", "--priority", type=EnumChoice(Priority)),
        click.option("--project", "project_id", metavar="ID"),
        click.option("--depends-on", "dependencies", metavar="ID", multiple=True, callback=given, help="Repeatable."),
        click.option("--link", "links", metavar="URL", multiple=True, callback=given, help="Repeatable."),
        click.option("--due", "due_date", metavar="YYYY-MM-DD"),
        click.option("--estimate", "estimated_minutes", metavar="MINUTES", type=int),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("title", nargs=-1, required=True)
@click.option("--id", "task_id", help="By default made from the title.")
@click.option("-t", "--tag", "tags", multiple=True, help="Repeatable.")
@_field_options
@with_workspace
def add(workspace: Workspace, title: tuple[str, ...], tags: tuple[str, ...], **given: Any) -> None:
    """Add a task."""

    def create() -> str:
        new = creation.NewTask(title=" ".join(title), tags=list(tags), **_without_unset(given))
        return f"Created '{creation.create(workspace, [new], _progress())[0].id}'"

    run_logged(workspace, create, starts_store=True)


@click.command()
@task_argument()
@click.option("--title")
@click.option("--append", "append_description", metavar="TEXT", help="Add to the description.")
@click.option("-t", "--tag", "add_tags", multiple=True, help="Add a tag. Repeatable.")
@click.option("--remove-tag", "remove_tags", multiple=True, help="Repeatable.")
@_field_options
@click.option("-m", "--reason", help="Why the status changes; needed for dropped. With done: a summary.")
@with_workspace
def edit(
    workspace: Workspace,
    task_id: str,
    add_tags: tuple[str, ...],
    remove_tags: tuple[str, ...],
    status: Status | None,
    reason: str | None,
    **given: Any,
) -> None:
    """Change a task's fields or status.

    --depends-on and --link replace the old list. An empty value, or an estimate of 0, clears a field.
    """
    wanted = Changes(**_without_unset(given | {"remove_tags": list(remove_tags) or None}))
    if not (wanted or add_tags or status):
        raise click.UsageError("Give at least one option that says what to change.")

    def update() -> object:
        updated = tasks.update(workspace, task_id, wanted, _progress(), status, reason, add_tags)
        return updated.get("message") or f"Updated '{updated['id']}'"

    run_logged(workspace, update)


@click.command()
@click.option("--from", "start_date", metavar="DATE", help="By default the last 14 days.")
@click.option("--to", "end_date", metavar="DATE", help="Includes that day.")
@click.option("--by", "grouping", type=EnumChoice(Grouping), default="day", show_default=True)
@json_option
@with_workspace
def report(
    workspace: Workspace, start_date: str | None, end_date: str | None, grouping: Grouping, as_json: bool
) -> None:
    """Show focused time by day and by project."""
    chosen = start_date or end_date
    period = Period.parse(start_date, end_date) if chosen else Period.last_days(14)
    summary, timeline = analytics.summary(workspace, period), analytics.timeline(workspace, period, grouping)
    if as_json:
        return terminal.say_json(summary | {"timeline": timeline})
    terminal.say(
        f"Focused time {'in that period' if chosen else 'in the last 14 days'}: {duration(summary['total_seconds'])}"
    )
    _chart(grouping.upper(), "period", timeline)
    _chart("PROJECT", "name", summary["time_per_project"])
    for timer in summary["running_timers"]:
        terminal.say(f"Running: {timer['task_id']}, {duration(timer['duration_seconds'])}. {timer.get('warning', '')}")
    return None


def _without_unset(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _chart(heading: str, key: str, rows: list[View]) -> None:
    if rows:
        longest = max(row["total_seconds"] for row in rows)
        cells = [(r[key], duration(r["total_seconds"]), terminal.bar(r["total_seconds"], longest, 30)) for r in rows]
        terminal.say("")
        terminal.table((heading, "TIME", ""), cells)


def _progress() -> Progress:
    return Progress(partial(terminal.say, err=True))
