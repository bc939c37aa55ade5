"""Reading a source into the task that it would become. Nothing is written here."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskflow.importing import origins, sources, steps
from taskflow.importing.checklist import ImportedChecklist, convert_steps
from taskflow.importing.origins import Origin
from taskflow.importing.sources import STEPS_FILE, Source
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, InvalidInput, parsing
from taskflow.text import fingerprint, markdown, normalize_name, printable
from taskflow.text.diffs import conflict_line, describe_conflict

# The tools head their documents with the kind of document, and some add the feature's name.
_NAMED_TITLE = re.compile(r"[^:：]{1,40}[:：]\s*(.+)")
_MARK_OR_SPACE = re.compile(r"\[[ xX~/-]?]|\s+")
_GENERIC_FILE_NAMES = {"plan", "tasks", "todo", "task_plan", "checklist", "readme"}


class Draft(NamedTuple):
    source: Source
    origin: Origin
    name: str
    """What the task's id is made from."""
    title: str
    texts: dict[Document, str]
    """The investigation and the plan."""
    made_from: dict[Document, list[str]]
    """The source's files. A document that the source lacks has none."""
    checklist: ImportedChecklist
    other_checkboxes: dict[str, int | None]
    """How many there are in each file but the one with the steps. None for an unused file that can't be read."""


def read(root: Path, source: Source, *, skip_optional: bool) -> Draft:
    folder = source.path if source.layout else source.path.parent
    names = sources.markdown_files(folder) if source.layout else [source.path.name]
    files = _files_by_document(source, names)
    contents = {name: sources.read(folder / name, name) for chosen in files.values() for name in chosen}
    made_from = {document: [name for name in chosen if contents[name].strip()] for document, chosen in files.items()}
    if not any(made_from.values()):
        raise InvalidInput("Its documents are empty.")
    # Work needs all three documents, but a small change often has no design. Its steps are then its plan.
    made_from[Document.PLAN] = made_from[Document.PLAN] or made_from[Document.CHECKLIST]
    texts = {document: _joined(chosen, contents) for document, chosen in made_from.items() if chosen}
    steps_text = texts.pop(Document.CHECKLIST, "")
    steps_file = next(iter(made_from[Document.CHECKLIST]), "")
    # Both sides of a conflict would become items, and nothing would show it afterwards.
    if line := conflict_line(steps_text, may_be_quoted=True):
        raise BrokenFile(describe_conflict(steps_file, line))
    with parsing(steps_file):
        checklist = convert_steps(steps_text, skip_optional=skip_optional)
    name, title = _name_and_title(source, list(contents.values()))
    others = {name: _checkboxes_in(folder / name) for name in names if name != steps_file}
    origin = _origin(root, source, list(contents.values()))
    if Document.PLAN in texts and Document.INVESTIGATION not in texts:
        note = f"# Investigation\n\nThe plan was imported from `{origin['source']}`, which has no investigation.\n"
        texts = {Document.INVESTIGATION: note, **texts}
    return Draft(source, origin, name, title, texts, made_from, checklist, others)


def _files_by_document(source: Source, names: list[str]) -> dict[Document, list[str]]:
    if source.layout is None:
        return {Document.INVESTIGATION: [], Document.PLAN: names, Document.CHECKLIST: names}

    def matching(*patterns: str) -> list[str]:
        return [name for pattern in patterns for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]

    return {
        Document.INVESTIGATION: matching(*source.layout.investigation),
        Document.PLAN: matching(source.layout.plan),
        Document.CHECKLIST: matching(STEPS_FILE)[-1:],
    }


def _joined(names: list[str], contents: dict[str, str]) -> str:
    text = contents[names[0]]
    for name in names[1:]:
        text = f"{text.rstrip()}\n\n---\n\n*From `{name.lower()}`:*\n\n{contents[name]}"
    return text


def _name_and_title(source: Source, texts: list[str]) -> tuple[str, str]:
    titles = [printable(markdown.title(text)) for text in texts]
    if source.layout:
        name = source.path_before_archiving.name
        return name, next((named[1] for named in map(_NAMED_TITLE.fullmatch, titles) if named), name)
    is_generic = source.path.stem.lower() in _GENERIC_FILE_NAMES
    name = f"{source.path.parent.name} {source.path.stem}" if is_generic else source.path.stem
    return name, titles[0] or name


def _origin(root: Path, source: Source, texts: list[str]) -> Origin:
    shown = origins.portable_path(root, source.path) if source.path.is_relative_to(root) else source.path.name
    content = _MARK_OR_SPACE.sub("", "".join([normalize_name(source.path_before_archiving.name), *texts]))
    location = origins.location(root, source.path)
    return Origin(kind=source.kind, source=printable(shown), location=location, content=fingerprint(content))


def _checkboxes_in(path: Path) -> int | None:
    with suppress(BrokenFile, OSError):
        return steps.count_checkboxes(sources.read(path, path.name))
    return None
