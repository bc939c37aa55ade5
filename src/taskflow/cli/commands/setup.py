"""Getting started."""

import click
from click.shell_completion import get_completion_class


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
