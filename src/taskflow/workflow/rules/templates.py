"""The files in `_templates`, and how far a document has come from its template.

A subfolder holds a variant, whose files take the place of those at the top. A template's words don't count as written.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from taskflow.model import ids, limits
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, NotFound
from taskflow.model.phases import ROLE_OF_PHASE
from taskflow.model.steps import for_person
from taskflow.store import files
from taskflow.store.workspace import Workspace, display_path
from taskflow.text import loose_key, markdown, normalize_name, normalize_text, printable, quote_list
from taskflow.text.diffs import conflict_line, describe_conflict
from taskflow.workflow.tasks.task import Task

RULES = "rules"
DONE = "done"
_NAMES = (Document.INVESTIGATION, Document.PLAN, DONE, RULES, *dict.fromkeys(ROLE_OF_PHASE.values()))

PROSE = (Document.INVESTIGATION, Document.PLAN)


class TemplateFile(NamedTuple):
    path: str
    """As replies spell it."""
    text: str


def is_in_use(workspace: Workspace) -> bool:
    return os.path.lexists(workspace.store / ids.TEMPLATES)


def variants(workspace: Workspace) -> list[str]:
    top = workspace.path(ids.TEMPLATES)
    return [name for name in _visible_names(workspace) if (top / name).is_dir()]


def require_variant(workspace: Workspace, name: str) -> str:
    """The variant's name as its folder spells it."""
    if (folder := folder_of(workspace, name)) is not None:
        return normalize_name(folder)
    known = variants(workspace)
    choice = f"There are: {quote_list(known, 30)}." if known else f"{display_path(ids.TEMPLATES)} has no subfolders."
    raise NotFound(f"Unknown template: {quote_list([name])}. {choice}")


def folder_of(workspace: Workspace, variant: str) -> str | None:
    known = variants(workspace)
    alike = (name for name in known if loose_key(name) == loose_key(variant.rstrip("/")))
    return variant if variant in known else next(alike, None)


def find(workspace: Workspace, variant: str, name: str) -> TemplateFile | None:
    """`name` is without `.md`. An empty file counts as none, so a variant can switch off a file at the top."""
    folder = folder_of(workspace, variant) if variant else None
    for parts in [(folder,), ()] if folder else [()]:
        if spellings := [file for file in _visible_names(workspace, *parts) if loose_key(file) == _key(name)]:
            found = _read(workspace, parts, spellings)
            return found if found.text else None
    return None


def text_of(workspace: Workspace, variant: str, document: Document) -> str:
    """A document's template, or nothing. A broken one is reported where it would be sent or used."""
    with suppress(BrokenFile, OSError):
        if found := find(workspace, variant, document):
            return found.text
    return ""


def problems(workspace: Workspace) -> Iterator[str]:
    """Files that can't be read, and Markdown files whose name gives them no effect."""
    try:
        for parts in [(), *((variant,) for variant in variants(workspace))]:
            by_key: dict[str, list[str]] = {}
            for file in _visible_names(workspace, *parts):
                by_key.setdefault(loose_key(file), []).append(file)
            for key, spellings in by_key.items():
                if key in map(_key, _NAMES):
                    yield from _reading_problem(workspace, parts, spellings)
                elif key.endswith(".md") and key != "readme.md":
                    path = printable(display_path(ids.TEMPLATES, *parts, spellings[0]))
                    yield f"{path} has no effect. The names in use are {', '.join(f'{name}.md' for name in _NAMES)}."
    except (BrokenFile, OSError) as error:
        yield str(error)


def template_of(task: Task, document: Document) -> str:
    if document not in PROSE or not is_in_use(task.workspace):
        return ""
    variant = task.record.get("template", "")
    return task.memoized(f"{document} template", variant, lambda: text_of(task.workspace, variant, document))


def starting_text(task: Task, variant: str, document: Document, blank: str | None) -> str:
    """What a write stores if it has no content, or only this `blank` one."""
    if found := find(task.workspace, variant or task.record.get("template", ""), document):
        return f"{found.text}\n"
    return document.template if blank is None else blank


def is_untouched(task: Task, document: Document) -> bool:
    """It has a template, and no text of its own yet."""
    template, text = template_of(task, document), task.text(document)
    return bool(template) and text is not None and not markdown.has_text(text, template)


def waiting_document(task: Task) -> Document | None:
    """The latest document, if it is untouched. Once work has moved on from it, a warning is enough."""
    latest = next(filter(task.has, reversed(Document)), None)
    return latest if latest and not task.status.is_closed and is_untouched(task, latest) else None


def untouched_sections(task: Task, document: Document) -> list[str]:
    template = template_of(task, document)
    return markdown.untouched_sections(task.text(document) or "", template) if template else []


def ignores_template(task: Task, document: Document) -> bool:
    """It has none of the template's sections."""
    headings = markdown.subheadings(template_of(task, document))
    return bool(headings) and markdown.missing_sections(task.text(document) or "", headings) == headings


def _key(name: str) -> str:
    return loose_key(f"{name}.md")


def _visible_names(workspace: Workspace, *parts: str) -> list[str]:
    return sorted(name for name in files.names_in(workspace.path(ids.TEMPLATES, *parts)) if not name.startswith("."))


def _read(workspace: Workspace, folder: tuple[str, ...], spellings: list[str]) -> TemplateFile:
    parts = (ids.TEMPLATES, *folder, spellings[0])
    path = printable(display_path(*parts))
    text = normalize_text(workspace.read(*parts) or "").strip()
    if len(spellings) > 1:
        problem = f"{path} and {spellings[1]} beside it are two spellings of one name."
    elif len(text) > limits.TEMPLATE_CHARACTERS:
        problem = f"{path} has {len(text):,} characters; the limit is {limits.TEMPLATE_CHARACTERS:,}."
    elif line := conflict_line(text, may_be_quoted=True):
        problem = describe_conflict(path, line)
    else:
        return TemplateFile(path, text)
    raise BrokenFile(problem, step=for_person("fix that file"))


def _reading_problem(workspace: Workspace, folder: tuple[str, ...], spellings: list[str]) -> Iterator[str]:
    try:
        _read(workspace, folder, spellings)
    except (BrokenFile, OSError) as error:
        yield str(error)
