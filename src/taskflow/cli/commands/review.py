"""For the pull request."""

import os
import secrets
import signal
import sys
from collections.abc import Generator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import click

from taskflow.cli import terminal
from taskflow.cli.project import json_option, task_argument, with_workspace
from taskflow.host.progress import Progress
from taskflow.model import ids
from taskflow.review import summary as summaries
from taskflow.review import verification
from taskflow.store.workspace import Workspace
from taskflow.workflow.changes import branch
from taskflow.workflow.finding.current import latest_task
from taskflow.workflow.proving import replay
from taskflow.workflow.tasks.task import load

_base_option = click.option(
    "--base", metavar="REF", help="What the branch will be merged into. By default, the nearest main line."
)


@click.command()
@task_argument(required=False)
@_base_option
@with_workspace
def summary(workspace: Workspace, task_id: str | None, base: str | None) -> None:
    """Print the branch's tasks, or one task, as Markdown for a reviewer.

    \b
    taskflow summary | gh pr create --title TITLE --body-file -
    """
    tasks = [load(workspace, task_id)] if task_id else branch.own_tasks(workspace, base) or [latest_task(workspace)]
    found = (load(workspace, f"{ids.ARCHIVE}/{task.id}") if task.in_archive() else task for task in tasks)
    terminal.say(summaries.render([task.require_existing() for task in found]))


@click.command()
@click.option("--check", metavar="COMMAND", help="The test command. By default, the project's trusted checks.")
@_base_option
@click.option("--require", is_flag=True, help="Exit with 1 unless the branch is proved.")
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a comment.")
@click.option("--github", is_flag=True, help="Also write annotations and the job's summary, in GitHub Actions.")
@with_workspace
def verify(workspace: Workspace, check: str | None, base: str | None, require: bool, **output: bool) -> None:
    """Prove this branch, in any git repository.

    It names the tests that need the branch's change, those that were weakened, and the lines that no test runs. It
    includes uncommitted work, and runs everything in a copy. It exits with 1 if a check fails, or if tests were
    weakened or a completed task isn't proved, and no reason is given.
    """
    if sum(output.values()) > 1:
        raise click.UsageError("Choose one of --json, --markdown and --github.")
    if check is not None and not check.strip():
        raise click.UsageError("--check needs a command, such as 'pytest -q'.")
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # So that the copy is removed.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _frame: sys.exit(128 + number))
    with _without_workflow_commands() if output["github"] else nullcontext():
        # Each line only once: a proof repeats its steps, which would push the verdict off the screen.
        progress = Progress(cache(terminal.say if output["github"] else terminal.report))
        found = replay.verify(workspace, base, check, progress)
        if output["as_json"]:
            terminal.say_json(verification.data(found))
        else:
            render = verification.markdown if output["markdown"] else verification.text
            terminal.say(render(found, requires_proof=require))
    if output["github"]:
        terminal.say("\n".join(verification.annotations(found)))
        with Path(os.environ.get("GITHUB_STEP_SUMMARY") or os.devnull).open("a", encoding="utf-8") as file:
            file.write(verification.markdown(found, requires_proof=require) + "\n")
    if found.objection(requires_proof=require):
        raise SystemExit(1)


@contextmanager
def _without_workflow_commands() -> Generator[None]:
    """The runner obeys any line of the log that looks like one, and tests choose some of these lines."""
    token = secrets.token_hex(16)
    click.echo(f"::stop-commands::{token}")
    try:
        yield
    finally:
        click.echo(f"::{token}::")
