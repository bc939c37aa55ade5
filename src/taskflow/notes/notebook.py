"""Notes: one Markdown file each, in `_notes`. A note's id is its file name."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass

from taskflow.model import limits
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound, explain
from taskflow.model.ids import unique_slug
from taskflow.model.shapes import View
from taskflow.notes import FOLDER, front_matter
from taskflow.store import files
from taskflow.store.workspace import Workspace, display_path
from taskflow.text import caseless_key, closest_matches, normalize_name, normalize_text, one_line, quote_list
from taskflow.text.diffs import conflict_line, describe_conflict
from taskflow.workflow.finding.query import Field, Query, folded

_HEADING = re.compile(r"#{1,6}[^\S\n]+(.+)\n*")


@dataclass(frozen=True)
class Note:
    id: str
    file: str
    title: str
    tags: list[str]
    body: str
    problem: str | None = None

    def view(self, characters: int = 200) -> View:
        """A longer body is cut, and then the path says where the rest is."""
        is_cut = len(self.body) > characters
        rest = {"file": display_path(FOLDER, self.file)} if is_cut else {}
        view = {
            "id": self.id,
            "title": self.title,
            "tags": self.tags,
            "body": f"{self.body[:characters]}…" if is_cut else self.body,
        }
        return view | rest | ({"problem": self.problem} if self.problem else {})


def create(workspace: Workspace, title: str, body: str) -> Note:
    limits.require_within(len(title), limits.LABEL_CHARACTERS, "The title")
    if not title.strip():
        raise InvalidInput("The note's title is empty. Give it one.")
    with _lock(workspace):
        taken = _files(workspace)
        file = f"{unique_slug(title, lambda slug: caseless_key(slug) in taken)}.md"
        workspace.write(FOLDER, file, text=f"# {' '.join(title.split())}\n\n{body.rstrip()}\n")
        return _read(workspace, file)


def all_notes(workspace: Workspace) -> list[Note]:
    return [_read(workspace, file) for file in _files(workspace).values()]


def get(workspace: Workspace, note_id: str) -> Note:
    known = _files(workspace)
    if (file := known.get(caseless_key(note_id)) or known.get(caseless_key(note_id).removesuffix(".md"))) is None:
        near = closest_matches(note_id, known)
        advice = f"Similar ids: {quote_list(near)}." if near else "Call notes_list for the ids."
        raise NotFound(f"Note {quote_list([note_id])} not found. {advice}")
    return _read(workspace, file)


def search(workspace: Workspace, text: str) -> list[Note]:
    query = Query(text)

    def score(note: Note) -> float:
        fields = [Field("title", 5, f"{note.title} {note.id}"), Field("tags", 4, " ".join(note.tags))]
        return query.score(folded([*fields, Field("body", 1, note.body)]))

    scored = [(points, note) for note in all_notes(workspace) if (points := score(note))]
    return [note for _, note in sorted(scored, key=lambda match: -match[0])]


def set_tag(workspace: Workspace, note_id: str, tag: str, *, present: bool) -> Note:
    limits.require_within(len(tag), limits.TAG_CHARACTERS, "The tag")
    if not (tag := " ".join(tag.split())) or not tag.isprintable():
        raise InvalidInput("A tag is a word or two of plain text.")
    with _lock(workspace):
        note = get(workspace, note_id)
        if note.problem:
            raise BrokenFile(note.problem)
        others = [other for other in note.tags if caseless_key(other) != caseless_key(tag)]
        has_tag = others != note.tags
        if has_tag != present:
            text, name = workspace.read(FOLDER, note.file) or "", display_path(FOLDER, note.file)
            changed = front_matter.with_tags(text, name, [*others, tag] if present else others)
            workspace.write(FOLDER, note.file, text=changed)
        return _read(workspace, note.file)


def _lock(workspace: Workspace) -> AbstractContextManager[None]:
    return workspace.lock("notes", lambda: workspace.store / FOLDER)


def _files(workspace: Workspace) -> dict[str, str]:
    return files.named_files(workspace.path(FOLDER), ".md")


def _read(workspace: Workspace, file: str) -> Note:
    note_id, text = normalize_name(file[:-3]), ""
    try:
        text = normalize_text(workspace.read(FOLDER, file) or "")
        if line := conflict_line(text, may_be_quoted=True):
            raise BrokenFile(describe_conflict(display_path(FOLDER, file), line))
        title, tags, body = front_matter.parse(text, display_path(FOLDER, file))
    except (BrokenFile, OSError) as error:
        return Note(note_id, file, note_id, [], text, explain(error))
    body = body.strip()
    if not title and (heading := _HEADING.match(body)):
        title, body = heading[1], body[heading.end() :]
    return Note(note_id, file, one_line(title or note_id, limits.LABEL_CHARACTERS), tags, body)
