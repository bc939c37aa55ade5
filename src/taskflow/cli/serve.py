"""The `taskflow-mcp` command."""

import gc
import os
from pathlib import Path

import click

from taskflow.model.errors import TaskflowError, explain
from taskflow.store.discovery import find_project
from taskflow.store.workspace import Workspace
from taskflow.workflow.toolsets import choose_toolsets


@click.command("taskflow-mcp", context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", metavar="[DIR]", required=False)
@click.option(
    "--toolsets", metavar="A,B", help="Toolsets to serve, or 'all'. Overrides TASKFLOW_TOOLSETS and the config."
)
@click.option("--demo", is_flag=True, help="Take a bug through the workflow in a temporary folder, and exit.")
@click.version_option(package_name="taskflow-mcp")
def main(folder: str | None, toolsets: str | None, demo: bool) -> None:
    """Serve the tasks of a project over MCP.

    The project is DIR; else TASKFLOW_WORKING_DIR; else the one that the current folder belongs to.
    """
    if demo:
        from taskflow.cli.demo import run_demo

        return run_demo()
    try:
        workspace = Workspace(find_project(folder, os.environ, Path.cwd()).root)
        choice = choose_toolsets(workspace, toolsets, os.environ)
        if choice.warning:
            click.echo(f"taskflow: warning: {choice.warning}", err=True)
        # The SDK's import makes many objects and no garbage; not scanning them saves a sixth of the start.
        gc.disable()
        from taskflow.server import app, stdio
        from taskflow.server.toolsets import load

        server = app.create_server(workspace, load(choice.names))
        gc.freeze()
        gc.enable()
    except (TaskflowError, OSError) as error:
        raise click.ClickException(explain(error)) from None
    return stdio.serve(server)


if __name__ == "__main__":
    main()
