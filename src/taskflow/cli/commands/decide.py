"""Decisions that are a person's to make."""

from functools import partial

import click

from taskflow.cli import terminal
from taskflow.cli.project import for_each_task, run_logged, task_argument, with_workspace
from taskflow.host import trust
from taskflow.model.text import count, quote_list
from taskflow.store.workspace import Workspace
from taskflow.workflow.gates import approval, completion
from taskflow.workflow.progress import Progress
from taskflow.workflow.tasks import transitions


@click.command()
@task_argument()
@with_workspace
def approve(workspace: Workspace, task_id: str) -> None:
    """Approve a task's plan, exactly as it reads now.

    Read it first with `taskflow show ID`. Any later change to the text voids the approval.
    """
    run_logged(workspace, lambda: approval.approve(workspace, task_id))


@click.command()
@task_argument()
@click.option("-m", "--message", required=True, help="What should change. The agent gets this text.")
@with_workspace
def reject(workspace: Workspace, task_id: str, message: str) -> None:
    """Send a plan back to the agent, with a reason."""
    run_logged(workspace, lambda: approval.reject(workspace, task_id, message))


@click.command("trust")
@click.option("-y", "--yes", is_flag=True, help="Don't ask.")
@with_workspace
def trust_checks(workspace: Workspace, yes: bool) -> None:
    """Allow this project's check commands to run at completion.

    Trust is kept outside the repository, for these exact commands. A changed one needs it again.
    """
    checks = workspace.config().checks
    if not checks:
        return terminal.say("There is nothing to trust: .tasks/config.toml has no [checks].")
    terminal.say(f"When a task is completed, these commands will run as you, in {workspace.root}:\n")
    for name, check in checks.items():
        terminal.say(f"  {name}: " + check.run.replace("\n", "\n      "))
    if not yes:
        click.confirm("\nTrust them?", abort=True)

    def grant() -> str:
        trust.grant(workspace, checks)
        return f"Trusted {count(len(checks), 'check')}: {quote_list(list(checks))}"

    return run_logged(workspace, grant, commands=[check.run for check in checks.values()])


@click.command()
@task_argument("task_ids", nargs=-1, required=True)
@click.option("-m", "--summary", help="What was done.")
@click.option("--force", is_flag=True, help="Skip the gate and the checks. TASK.json records what was skipped.")
@with_workspace
def complete(workspace: Workspace, task_ids: tuple[str, ...], summary: str | None, force: bool) -> None:
    """Take tasks through the completion gate."""
    gate = partial(completion.complete, progress=Progress(partial(terminal.say, err=True)))
    for_each_task(
        workspace, task_ids, lambda task_id: (completion.force if force else gate)(workspace, task_id, summary)
    )


@click.command()
@task_argument("task_ids", nargs=-1, required=True)
@click.option("-m", "--summary", required=True, help="Why: not a bug, superseded, given up.")
@with_workspace
def drop(workspace: Workspace, task_ids: tuple[str, ...], summary: str) -> None:
    """Close tasks that shouldn't be finished."""
    for_each_task(workspace, task_ids, lambda task_id: completion.drop(workspace, task_id, summary))


@click.command()
@task_argument()
@with_workspace
def reopen(workspace: Workspace, task_id: str) -> None:
    """Put a closed or blocked task back in progress."""
    run_logged(workspace, lambda: transitions.reopen(workspace, task_id))
