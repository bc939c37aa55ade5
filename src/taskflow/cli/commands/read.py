"""Commands that read tasks."""

import click

from taskflow.cli import terminal
from taskflow.cli.project import EnumChoice, json_option, task_argument, with_workspace
from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.pages import MAX_LIMIT
from taskflow.model.phases import Phase
from taskflow.model.status import Priority, Status
from taskflow.registry import check_names
from taskflow.store.workspace import Workspace
from taskflow.text import count
from taskflow.wording import AgentWording, PersonWording
from taskflow.workflow.changes import drift
from taskflow.workflow.finding import inspection, resume, search, views
from taskflow.workflow.finding.current import current_task
from taskflow.workflow.rules import advice
from taskflow.workflow.tasks.catalog import Catalog, Filters, Summary
from taskflow.workflow.tasks.task import load


@click.command("list")
@click.option("--status", type=EnumChoice(Status))
@click.option("--phase", type=EnumChoice(Phase))
@click.option("--priority", type=EnumChoice(Priority))
@click.option("--project", metavar="ID", help="Only the tasks of this tracker project.")
@click.option("--tag")
@click.option("--ready", is_flag=True, help="Only open, unblocked tasks whose dependencies are closed.")
@click.option("--archived", is_flag=True, help="List the archive instead.")
@json_option
@with_workspace
def list_tasks(
    workspace: Workspace,
    status: Status | None,
    phase: Phase | None,
    priority: Priority | None,
    project: str | None,
    tag: str | None,
    ready: bool,
    archived: bool,
    as_json: bool,
) -> None:
    """List the tasks, most urgent first."""
    catalog = Catalog(workspace, archived=archived)
    tasks = catalog.select(Filters(status, phase, project, priority, tag, ready or None))
    drift.mark(catalog, tasks)
    if catalog.warning:
        terminal.say(f"Warning: {catalog.warning.text}", err=True)
    if as_json:
        terminal.say_json([views.summary(catalog, task) for task in tasks])
    elif tasks:
        rows = [_row(catalog, task) for task in tasks]
        terminal.table(("ID", "PHASE", "PROGRESS", "FLAGS", "TITLE"), rows)
    else:
        terminal.say("No task matches." if catalog.tasks else f"No tasks in {workspace.store}.")


@click.command()
@task_argument(required=False)
@json_option
@with_workspace
def show(workspace: Workspace, task_id: str | None, as_json: bool) -> None:
    """Show a task in full.

    By default, that is the one just closed, or else the latest open one.
    """
    task = load(workspace, task_id).require_existing() if task_id else current_task(workspace)
    if as_json:
        wording = AgentWording(workspace)  # The JSON has the sentences that agents get.
        warnings = [wording.notice(warning) for warning in resume.warnings(task)]
        terminal.say_json(views.detail(task) | {"warnings": warnings, "next": wording.step(advice.next_step(task))})
    else:
        terminal.say(resume.describe(task, PersonWording(workspace), whole=True))


@click.command("search")
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, MAX_LIMIT), default=20, show_default=True)
@json_option
@with_workspace
def search_tasks(workspace: Workspace, words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search all tasks, archived ones too."""
    page = search.search(workspace, " ".join(words), limit)
    if as_json:
        terminal.say_json(page.entries)
    elif page.entries:
        terminal.table(("ID", "PHASE", "IN", "MATCH"), [(h.id, h.stage, h.place, h.snippet) for h in page.entries])
        if page.next_cursor:
            terminal.say(f"{len(page.entries)} of {page.total}. Add a word, or raise --limit.")
    else:
        terminal.say("No task matches.")


@click.command()
@json_option
@with_workspace
def check(workspace: Workspace, as_json: bool) -> None:
    """Validate the whole store; exit 1 on a problem.

    Finds broken files, conflict markers, gaps, stale documents, clashing labels, missing dependencies, and tasks
    marked done by hand. It changes nothing and runs no command, so it suits CI and pre-commit.
    """
    problems = inspection.inspect(workspace)
    try:
        check_names(workspace.config().toolsets)
    except (BrokenFile, InvalidInput) as error:
        problems.insert(0, inspection.Problem(None, str(error)))
    if as_json:
        terminal.say_json([problem._asdict() for problem in problems])
    else:
        for task_id, message in problems:
            terminal.say(f"{task_id}: {message}" if task_id else message)
        terminal.say(f"{count(len(problems), 'problem') if problems else 'No problems'} in {workspace.store}.")
    if problems:
        raise SystemExit(1)


def _row(catalog: Catalog, task: Summary) -> tuple[str, ...]:
    title, phase, done, total, *_ = task.details
    progress = f"{terminal.bar(done, total)} {done}/{total}" if total else ""
    return task.id, phase, progress, ", ".join(catalog.flags(task)), title
