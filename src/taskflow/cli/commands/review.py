"""For the pull request."""

import signal
import sys
import textwrap
from collections.abc import Iterator

import click

from taskflow.cli import terminal
from taskflow.cli.project import task_argument, with_workspace
from taskflow.host.progress import Progress
from taskflow.model import ids
from taskflow.model.proof import Verdict
from taskflow.model.text import one_line, quote_list
from taskflow.store.workspace import Workspace
from taskflow.wording.summary import render
from taskflow.workflow.changes import replay, reporting
from taskflow.workflow.finding.latest import latest_task
from taskflow.workflow.gates import checks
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

    It runs the checks on the branch, with any uncommitted work, and each task's tests without that task's change. All
    of that happens in a copy. It exits 1 if a check fails, or if a task that was completed on the branch isn't proved
    and has no recorded reason.
    """
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # So that the copy is removed.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _frame: sys.exit(128 + number))
    found = replay.verify(workspace, base, Progress(terminal.report))
    terminal.say("\n".join(_lines(found)))
    if not found.holds:
        raise SystemExit(1)


def _lines(found: replay.Verification) -> Iterator[str]:
    for outcome in found.outcomes:
        yield outcome.headline
        if not outcome.passed:
            yield outcome.details
    if found.skipped:
        yield checks.describe_skipped(found.skipped)
    elif not found.outcomes:
        yield "No checks are configured, so none ran."
    for task_id, proof in found.tasks.items():
        yield f"{task_id}: {'proved' if proof['verdict'] is Verdict.PROVED else 'not proved'}. {proof['explanation']}"
        lines = [*reporting.test_lines(proof), *reporting.concern_lines(proof)]
        if proof["verdict"] is not Verdict.PROVED:
            reason = proof.get("unproved_reason")
            lines.append(f"Reason given: {one_line(reason, 300)}" if reason else "No reason is recorded.")
        yield from (textwrap.indent(line, "  ") for line in lines)
    if not found.tasks:
        yield "No task was completed on this branch."
    if found.changes_config:
        yield "Warning: The branch changes .tasks/config.toml, which says what the checks run. Read that change."
    if found.open_tasks:
        yield f"Warning: These tasks are still open, so nothing is proved of them: {quote_list(found.open_tasks, 20)}."
    is_proved = all(proof["verdict"] is Verdict.PROVED for proof in found.tasks.values())
    result = "Not verified" if not found.holds else "Verified" if is_proved else "Accepted without a proof"
    uncommitted = f" with uncommitted changes (tree {found.tree[:12]})" if found.is_uncommitted else ""
    yield f"{result}: {found.commit[:12]}{uncommitted} against {found.base[:12]}."
