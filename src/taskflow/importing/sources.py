"""The layouts of other tools' plans, and finding such plans under a path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taskflow.importing import steps
from taskflow.model.documents import Document
from taskflow.model.errors import BrokenFile, NotFound
from taskflow.store import files
from taskflow.text import normalize_text

STEPS_FILE = "tasks.md"
_ENDINGS = (".md", ".markdown")
_ARCHIVE = "archive"
_ARCHIVE_DATE = re.compile(r"^\d{4}-\d\d-\d\d-(?=.)")
_VENDORED_FOLDERS = {"node_modules", "vendor", "site-packages"}
# They often have a roadmap or a reviewer's checklist, but are no plan.
_PROJECT_PAGES = {"readme", "changelog", "contributing", "agents", "claude", "gemini", "pull_request_template"}
_LOOKED_FOR = (
    "a spec-kit feature (spec.md, plan.md, tasks.md), an OpenSpec change (proposal.md, design.md, tasks.md), "
    "a Kiro spec (requirements.md, design.md, tasks.md), and Markdown files with steps such as '- [ ] Text'"
)


class Layout(NamedTuple):
    """File names are in lower case, and count from the plan's folder."""

    name: str
    usual_folder: str
    """A pattern for the end of the folder's path."""
    investigation: tuple[str, ...]
    """Patterns, of which the first is the main document's name."""
    plan: str

    def main_file(self, document: Document) -> str:
        return {
            Document.INVESTIGATION: self.investigation[0],
            Document.PLAN: self.plan,
            Document.CHECKLIST: STEPS_FILE,
        }[document]


OPENSPEC = Layout(
    "OpenSpec change", r"/openspec/changes/(archive/)?[^/]+", ("proposal.md", r"specs/.+\.md"), "design.md"
)
_LAYOUTS = (
    Layout("Kiro spec", r"/\.kiro/specs/.+", ("requirements.md", "bugfix.md"), "design.md"),
    OPENSPEC,
    Layout("spec-kit feature", r"/specs/\d+-[^/]+", ("spec.md", "research.md"), "plan.md"),
)


class Source(NamedTuple):
    """A tool's folder, or, without a layout, one Markdown file."""

    path: Path
    layout: Layout | None

    @property
    def kind(self) -> str:
        return self.layout.name if self.layout else "Markdown plan"

    @property
    def is_archived(self) -> bool:
        return self.layout is OPENSPEC and self.path.parent.name.lower() == _ARCHIVE

    @property
    def path_before_archiving(self) -> Path:
        return self.path.parents[1] / _ARCHIVE_DATE.sub("", self.path.name) if self.is_archived else self.path


class Found(NamedTuple):
    sources: list[Source]
    archives: list[Path]
    """OpenSpec's archives that were passed over, since their changes are finished."""


def find(path: Path) -> Found:
    """The plan at `path`, or the plans below it."""
    if not path.exists():
        raise NotFound(f"{path} doesn't exist. Name {_LOOKED_FOR.replace(', and ', ', or ')}.")
    path = path.resolve()
    everything = list(_sources_in_folder(path, is_top=True) if path.is_dir() else _sources_of_file(path))
    if not everything:
        raise NotFound(f"No plan found in {path}. Looked for {_LOOKED_FOR}.")
    # An archived change counts only if `path` is that change or the archive itself.
    finished = [source for source in everything if source.is_archived and path in source.path.parents[1:]]
    archives = list(dict.fromkeys(source.path.parent for source in finished))
    return Found([source for source in everything if source not in finished], archives)


def markdown_files(folder: Path) -> list[str]:
    """All that are in a plan's folder or below it, by their path from there."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names if _is_markdown(name))
    return sorted((path.relative_to(folder).as_posix() for path in paths), key=str.lower)


def read(path: Path, name: str) -> str:
    """`name` is for messages."""
    # A clone can bring a link to any file of this machine, and the text would end up in a tracked file.
    if path.is_symlink() and not _is_markdown(os.path.basename(os.path.realpath(path))):
        raise BrokenFile(f"{name} is a link to a file that isn't Markdown. Replace it with the text.")
    return normalize_text(files.read_text(path, name) or "")


def _sources_of_file(path: Path) -> Iterator[Source]:
    """One document of a tool's folder stands for the folder."""
    layout = _layout_of(path.parent)
    has_steps_file = STEPS_FILE in map(str.lower, files.names_in(path.parent))
    if layout and has_steps_file and path.name.lower() in _documents(layout):
        yield Source(path.parent, layout)
    elif _may_have_steps(path):
        yield Source(path, None)


def _sources_in_folder(folder: Path, *, is_top: bool = False) -> Iterator[Source]:
    if layout := _layout_of(folder):
        yield Source(folder, layout)
        return
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            is_hidden = path.name.startswith(".") and path.name.lower() != ".kiro"
            can_enter = os.access(path, os.R_OK | os.X_OK) and not path.is_symlink()
            if can_enter and not is_hidden and path.name not in _VENDORED_FOLDERS:
                yield from _sources_in_folder(path)
        elif _is_named_like_plan(path, is_top=is_top) and _may_have_steps(path):
            yield Source(path, None)


def _is_named_like_plan(path: Path, *, is_top: bool) -> bool:
    """Below the top folder, any other file than tasks.md is more likely a manual or a template."""
    return path.stem.lower() not in _PROJECT_PAGES if is_top else path.name.lower() == STEPS_FILE


def _layout_of(folder: Path) -> Layout | None:
    """In a tool's usual place, one of its documents is enough. Anywhere else it takes two."""
    names = set(map(str.lower, files.names_in(folder)))
    shared = {layout: len(names & _documents(layout)) for layout in _LAYOUTS}
    for layout in _LAYOUTS:
        if shared[layout] and re.search(f"{layout.usual_folder}$", folder.as_posix(), re.IGNORECASE):
            return layout
    best = max(_LAYOUTS, key=shared.__getitem__)
    return best if shared[best] > 1 else None


def _documents(layout: Layout) -> set[str]:
    return {*layout.investigation, layout.plan, STEPS_FILE}


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) and not name.startswith(".")


def _may_have_steps(path: Path) -> bool:
    try:
        return _is_markdown(path.name) and steps.has_steps(read(path, path.name))
    except (BrokenFile, OSError):
        return True  # Importing it will say what is wrong.
