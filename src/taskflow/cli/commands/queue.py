"""Category queues."""

import click

from taskflow.cli import terminal
from taskflow.cli.project import folder_option, json_option, logged, run_logged, with_workspace
from taskflow.queues import folder, items, overview
from taskflow.store.workspace import Workspace


@click.group()
@folder_option
def queue() -> None:
    """List, add and promote small work items."""


@queue.command("list")
@click.argument("category", required=False)
@json_option
@with_workspace
def list_items(workspace: Workspace, category: str | None, as_json: bool) -> None:
    """List the open items."""
    queues = overview.overview(workspace, category)
    if as_json:
        return terminal.say_json(queues)
    problems = [each["problem"] for each in queues if "problem" in each]
    rows = [
        (q["category"], "held" if item["held"] else "", item["text"].partition("\n")[0])
        for q in queues
        for item in q["items"]
    ]
    if not rows:
        return terminal.say("\n".join(problems) or "No open items.")
    for problem in problems:
        terminal.say(f"Warning: {problem}", err=True)
    return terminal.table(("CATEGORY", "STATE", "ITEM"), rows)


@queue.command("add")
@click.argument("category")
@click.argument("text", nargs=-1, required=True)
@with_workspace
def add_item(workspace: Workspace, category: str, text: tuple[str, ...]) -> None:
    """Add an item to a category, which may be new."""
    added = logged(workspace, lambda: items.add(workspace, category, " ".join(text)), starts_store=True)
    terminal.say(f"Added to {added['file']}")


@queue.command()
@click.argument("category")
@click.argument("text", nargs=-1)
@click.option("--id", "task_id", help="The new task's id; by default made from the text.")
@with_workspace
def promote(workspace: Workspace, category: str, text: tuple[str, ...], task_id: str | None) -> None:
    """Turn an item into a full task; by default the first."""
    run_logged(
        workspace,
        lambda: items.promote(workspace, category, " ".join(text), task_id),
        starts_store=folder.has_queues(workspace),
    )
