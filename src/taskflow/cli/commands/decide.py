"""Decisions that are a person's to make."""

import sys
from functools import partial

import click

from taskflow.cli import terminal
from taskflow.cli.project import EnumChoice, for_each_task, run_logged, task_argument, with_workspace
from taskflow.host import trust
from taskflow.host.progress import Progress
from taskflow.model.documents import Document
from taskflow.store.workspace import Workspace
from taskflow.workflow.documents import flags, writing
from taskflow.workflow.gates import approval, completion
from taskflow.workflow.gates.completion import CloseRequest
from taskflow.workflow.tasks import transitions
from taskflow.workflow.tasks.task import load


@click.command()
@task_argument()
@click.option("-y", "--yes", is_flag=True, help="Don't show the plan, and don't ask.")
@with_workspace
def approve(workspace: Workspace, task_id: str, yes: bool) -> None:
    """Approve a task's plan, exactly as it reads now.

    At a terminal it shows the plan, or what has changed since your last verdict, and asks. Any later change to the
    text voids the approval.
    """
    reviewed_fingerprint = None
    if sys.stdin.isatty() and sys.stdout.isatty() and not yes:
        task = load(workspace, task_id)
        show = terminal.say_diff if approval.describe_changes(task) else terminal.say
        show(approval.describe_plan(task))
        if steps := approval.describe_proposal(task):
            terminal.say(steps)
        click.confirm("\nApprove this plan?", abort=True)
        reviewed_fingerprint = approval.review_fingerprint(task)
    run_logged(
        workspace,
        lambda: approval.approve(workspace, task_id, approval.Via.COMMAND, reviewed_fingerprint=reviewed_fingerprint),
    )


@click.command()
@task_argument()
@click.option("-m", "--message", required=True, help="What should change. The agent gets this text.")
@with_workspace
def reject(workspace: Workspace, task_id: str, message: str) -> None:
    """Send a plan back to the agent, with a reason."""
    run_logged(workspace, lambda: approval.reject(workspace, task_id, approval.Via.COMMAND, message))


@click.command()
@task_argument()
@click.argument("document", type=EnumChoice(Document), required=False)
@with_workspace
def confirm(workspace: Workspace, task_id: str, document: Document | None) -> None:
    """Say that a stale or flagged document still holds.

    Without DOCUMENT, it confirms every document of the task that is stale or flagged.
    """
    task = load(workspace, task_id).require_existing()
    if not (documents := [document] if document else flags.stale_or_flagged(task)):
        terminal.say(f"No document of '{task.id}' is stale or flagged. To confirm one anyway, name it.")
    for each in documents:
        run_logged(workspace, partial(writing.confirm, workspace, task_id, each), document=each)
        if reason := task.flags.get(each):
            terminal.say(f"It was flagged as wrong: {reason}")


@click.command("trust")
@click.option("-y", "--yes", is_flag=True, help="Don't ask.")
@with_workspace
def trust_checks(workspace: Workspace, yes: bool) -> None:
    """Allow this project's check commands to run.

    Trust is kept outside the repository, for these exact commands. A changed one needs it again.
    """
    checks = workspace.config().checks
    if not checks:
        return terminal.say("There is nothing to trust: .tasks/config.toml has no [checks].")
    terminal.say(f"When an agent asks or a task is completed, these commands will run as you, in {workspace.root}:\n")
    terminal.say(trust.describe(checks))
    if not yes:
        click.confirm("\nTrust them?", abort=True)
    commands = [check.run for check in checks.values()]
    return run_logged(workspace, lambda: trust.grant(workspace, checks), commands=commands)


@click.command()
@task_argument("task_ids", nargs=-1, required=True)
@click.option("-m", "--summary", help="What was done.")
@click.option("--force", is_flag=True, help="Skip the gate and the checks. TASK.json records what was skipped.")
@click.option("--unproved-reason", metavar="TEXT", help="Why it needs no proof, such as a refactoring.")
@click.option("--work-tree", metavar="FOLDER", type=click.Path(resolve_path=True), help="Where the work was done.")
@with_workspace
def complete(workspace: Workspace, task_ids: tuple[str, ...], force: bool, **given: str | None) -> None:
    """Take tasks through the completion gate.

    Unlike an agent, you may complete one that isn't proved, whatever gates.proof says.
    """
    closing = CloseRequest(
        given["summary"], given["unproved_reason"], given["work_tree"], approval.user_name(workspace)
    )
    gate = partial(completion.complete, progress=Progress(partial(terminal.say, err=True)))
    close = completion.force if force else gate
    for_each_task(workspace, task_ids, lambda task_id: close(workspace, task_id, closing))


@click.command()
@task_argument("task_ids", nargs=-1, required=True)
@click.option("-m", "--summary", required=True, help="Why: not a bug, superseded, given up.")
@with_workspace
def drop(workspace: Workspace, task_ids: tuple[str, ...], summary: str) -> None:
    """Close tasks that shouldn't be finished."""
    closing = CloseRequest(summary, person=approval.user_name(workspace))
    for_each_task(workspace, task_ids, lambda task_id: completion.drop(workspace, task_id, closing))


@click.command()
@task_argument()
@with_workspace
def reopen(workspace: Workspace, task_id: str) -> None:
    """Put a closed or blocked task back in progress."""
    run_logged(workspace, lambda: transitions.reopen(workspace, task_id))
