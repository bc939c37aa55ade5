"""Answering agents."""

import textwrap

import click

from taskflow.cli import terminal
from taskflow.cli.project import json_option, run_logged, with_workspace
from taskflow.model.pages import MAX_LIMIT
from taskflow.model.shapes import View
from taskflow.store.workspace import Workspace
from taskflow.tracker import inbox
from taskflow.tracker.state import messages, notifications
from taskflow.tracker.state.database import reading


@click.command("inbox")
@click.option("--all", "everything", is_flag=True, help="Also settled questions and read notifications.")
@json_option
@with_workspace
def show_inbox(workspace: Workspace, everything: bool, as_json: bool) -> None:
    """Show agents' open questions, and notifications."""
    with reading(workspace) as database:
        questions = messages.latest(database, pending_only=not everything, limit=MAX_LIMIT).entries
        news = notifications.latest(database, unread_only=not everything, limit=MAX_LIMIT).entries
    if as_json:
        return terminal.say_json({"messages": questions, "notifications": news})
    terminal.say("\n\n".join(map(_question, reversed(questions))) or "No open questions.")
    if others := [(n["at"][:16].replace("T", " "), n["message"]) for n in news if n["kind"] != "question"]:
        terminal.say("")
        terminal.table(("WHEN", "NOTIFICATION"), others[:20])
    return None


@click.command(context_settings={"ignore_unknown_options": True})  # An answer may be "use --force".
@click.argument("message_id", metavar="ID")
@click.argument("text", nargs=-1, required=True)
@with_workspace
def answer(workspace: Workspace, message_id: str, text: tuple[str, ...]) -> None:
    """Answer a question from the inbox."""
    run_logged(workspace, lambda: inbox.answer(workspace, message_id, " ".join(text)))


@click.command()
@click.argument("message_id", metavar="ID")
@with_workspace
def dismiss(workspace: Workspace, message_id: str) -> None:
    """Close a question without answering it."""
    run_logged(workspace, lambda: inbox.dismiss(workspace, message_id))


def _question(message: View) -> str:
    about = f" on '{message['task_id']}'" if message["task_id"] else ""
    choices = message["choices"] and f"Choices: {' | '.join(message['choices'])}"
    answered = message["response"] and f"Answer: {message['response']}"
    body = "\n".join(filter(None, [message["question"], message["context"], choices, answered]))
    return f"=== Question {message['id']}{about} ({message['status']}) ===\n{textwrap.indent(body, '  ')}"
