"""For the pull request."""

import signal
from collections.abc import Iterator

import click

from taskflow.cli import terminal, verify_guard
from taskflow.cli.project import task_argument, with_workspace
from taskflow.model import ids
from taskflow.model.errors import Refused
from taskflow.model.text import one_line, quote_list
from taskflow.store.workspace import Workspace
from taskflow.wording.summary import render
from taskflow.workflow.finding.latest import latest_task
from taskflow.workflow.gates import checks
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import replay
from taskflow.workflow.tasks.task import load


@click.command()
@task_argument(required=False)
@with_workspace
def summary(workspace: Workspace, task_id: str | None) -> None:
    """Print a task as Markdown for a reviewer.

    By default it is the task that was completed or changed last.

    \b
    taskflow summary | gh pr create --title TITLE --body-file -
    """
    task = load(workspace, task_id) if task_id else latest_task(workspace)
    if task.in_archive():
        task = load(workspace, f"{ids.ARCHIVE}/{task.id}")
    terminal.say(render(task.require_existing()))


@click.command()
@click.option("--base", metavar="REF", required=True, help="What the branch will be merged into, such as origin/main.")
@with_workspace
def verify(workspace: Workspace, base: str) -> None:
    """Replay the proofs of this branch's tasks, as in CI.

    With the branch's tests on the base's source a check must fail, and on the branch all must pass. It changes files
    in the work tree meanwhile, and puts them back. It exits 1 if a check fails on the branch, or if a task that was
    completed on it isn't proved and has no recorded reason.
    """
    progress, received = Progress(terminal.report), list[int]()

    def stop(number: int, _frame: object) -> None:
        """No exception is raised here, since that could cut short putting the files back."""
        received.append(number)
        progress.cancelled.set()

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), stop)
    try:
        with verify_guard.guarding(workspace):
            found = replay.verify(workspace, base, progress)
    except Refused:
        if not received:
            raise
        terminal.report("Interrupted. The files are as they were.")
        raise SystemExit(128 + received[0]) from None
    terminal.say("\n".join(_lines(found)))
    if not found.holds:
        raise SystemExit(1)


def _lines(found: replay.Verification) -> Iterator[str]:
    for outcome in found.outcomes:
        yield outcome.headline
        if not outcome.passed:
            yield outcome.ending
    if found.skipped:
        yield checks.describe_skipped(found.skipped)
    elif not found.outcomes:
        yield "No checks are configured, so none ran."
    for task in found.tasks:
        yield f"{task.task_id}: {'proved' if task.is_proved else 'not proved'}. {task.explanation}"
        if not task.is_proved:
            yield f"  Reason given: {one_line(task.reason, 300)}" if task.reason else "  No reason is recorded."
    if not found.tasks:
        yield "No task was completed on this branch."
    if found.changes_config:
        yield "Warning: The branch changes .tasks/config.toml, which says what the checks run. Read that change."
    if found.open_tasks:
        yield f"Warning: These tasks are still open, so nothing is proved of them: {quote_list(found.open_tasks, 20)}."
    yield f"{'Verified' if found.holds else 'Not verified'} against {found.base[:12]}."
