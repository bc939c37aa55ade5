"""Getting started."""

import click
from click.shell_completion import get_completion_class

from taskflow.cli import terminal
from taskflow.cli.project import current_project, folder_option, json_option, with_workspace
from taskflow.clients import setup
from taskflow.clients.all_clients import CLIENTS, DEFAULT_CLIENT, has_installer, load_client
from taskflow.clients.doctor import examine
from taskflow.clients.manual import BY_HAND
from taskflow.host.progress import Progress
from taskflow.store.workspace import Workspace


@click.command()
@click.option(
    "--client",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    default=DEFAULT_CLIENT,
    help="Claude Code (the default) is set up; for the others, the entry is printed, unless you add --write.",
)
@click.option("--write", is_flag=True, help="Install all that the client can use, instead of printing its entry.")
@click.option("--check", metavar="COMMAND", help="Make this test command the check, trust it, and run it once.")
@click.option("--git", is_flag=True, help="Also register the merge driver for task files. Once in each clone.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take out what init added. Tasks stay.")
@click.option("--force", is_flag=True, help="Also replace, or remove, agent files and entries that you changed.")
@with_workspace
def init(workspace: Workspace, client: str, check: str | None, write: bool, remove: bool, **flags: bool) -> None:
    """Set up a project: server, hooks, sub-agents and /taskflow.

    It keeps what you wrote, and is safe to run again, such as after an upgrade.
    """
    if remove and check is not None:
        raise click.UsageError("--check can't be combined with --remove.")
    if write and not has_installer(client):
        choices = ", ".join(filter(has_installer, CLIENTS))
        raise click.UsageError(f"--write can set up {choices}. Leave it out to print the entry for {client}.")
    is_by_hand = client in BY_HAND and not (write or remove)
    adapter = BY_HAND[client] if is_by_hand else load_client(client)
    options = setup.Options(adapter, check=check, confirm=terminal.confirm, progress=Progress(terminal.report), **flags)
    report = (setup.remove if remove else setup.install)(workspace, options)
    if is_by_hand and has_installer(client):
        report.insert(0, "Add --write to install the server, the hooks and the sub-agents. By hand, without gates:")
    terminal.say("\n".join(report))


@click.command()
@json_option
@folder_option
def doctor(as_json: bool) -> None:
    """Show what is in force and why, and try the server and the trusted checks.

    It asks before it runs any command from a client's settings but this installation's server. It exits 1 on a problem.
    """
    progress = Progress() if as_json else Progress(terminal.report)
    findings = list(examine(current_project(), terminal.confirm, progress))
    if as_json:
        terminal.say_json(findings)
    for finding in () if as_json else findings:
        verdict = "FAIL" if finding.remedy else "skip" if finding.skipped else "ok"
        # Indented, so that a line break in quoted text can't pass for another finding.
        terminal.say(f"{verdict:5}{finding.subject:13}" + f"\n{'':18}".join(finding.fact.splitlines()))
        if finding.remedy:
            terminal.say(f"{'':18}{finding.remedy}")
    if any(finding.remedy for finding in findings):
        raise SystemExit(1)


@click.command()
def demo() -> None:
    """Take a bug through the workflow, in a temporary folder."""
    from taskflow.cli.demo import run_demo

    run_demo()


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and task ids.

    \b
    bash, zsh:  eval "$(taskflow completion bash)"
    fish:       taskflow completion fish | source
    """
    if script := get_completion_class(shell):
        click.echo(script(context.find_root().command, {}, "taskflow", "_TASKFLOW_COMPLETE").source())
