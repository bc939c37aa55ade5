"""A task's past: the versions of its documents, and the calls about it."""

from enum import StrEnum
from itertools import islice
from typing import Any

from starlette.requests import Request

from taskflow.board.pages.task import load_task, task_page
from taskflow.board.rendering import Content
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, explain
from taskflow.model.shapes import parse_choice
from taskflow.store import audit_reader, history
from taskflow.store.workspace import Workspace
from taskflow.text import diffs
from taskflow.workflow.documents import versions
from taskflow.workflow.documents.versions import Version

_LOG_ENTRIES = 100
_TABS = (*Document, history.DESCRIPTION)


class Mode(StrEnum):
    CHANGES = "changes"
    CURRENT = "current"
    WHOLE = "whole"


def document_versions(workspace: Workspace, request: Request) -> Content:
    task, query = load_task(workspace, request), request.query_params
    if query.get("document") == history.DESCRIPTION:
        replaced = list(history.texts(task.folder, history.DESCRIPTION))
        return task_page(task, "history.html", {"document": history.DESCRIPTION, "replaced": replaced, "tabs": _TABS})
    default = Document.PLAN if task.has(Document.PLAN) else Document.INVESTIGATION
    document = parse_choice(Document, query.get("document", default), "document")
    view = parse_choice(Mode, query.get("view", Mode.CHANGES), "view")
    newest_first = versions.list_versions(task, document)[::-1]
    values: dict[str, Any] = {"tabs": _TABS, "document": document, "versions": newest_first, "view": view}
    if newest_first:
        chosen = next((each for each in newest_first if str(each.number) == query.get("version")), newest_first[0])
        values |= {"chosen": chosen} | _version_values(view, chosen, newest_first)
    return task_page(task, "history.html", values)


def audit_trail(workspace: Workspace, request: Request) -> Content:
    task = load_task(workspace, request)
    entries = list(islice(audit_reader.about_task(workspace, task.id), _LOG_ENTRIES))
    return task_page(task, "log.html", {"entries": entries, "limit": _LOG_ENTRIES})


def _version_values(view: Mode, chosen: Version, newest_first: list[Version]) -> dict[str, Any]:
    """An unreadable version spoils only itself and the diffs against it."""
    try:
        text = chosen.text()
    except BrokenFile as error:
        return {"problem": explain(error)}
    try:
        if view is Mode.CHANGES:
            before = next((each.text() for each in newest_first if each.number < chosen.number), "")
            return {"text": text, "changes": diffs.diff(before, text, context=3)}
        if view is Mode.CURRENT:
            current = next((each.text() for each in newest_first if each.is_current), "")
            return {"text": text, "changes": diffs.diff(text, current, context=3)}
    except BrokenFile as error:
        return {"text": text, "problem": f"{explain(error)} So this version is shown whole."}
    return {"text": text}
