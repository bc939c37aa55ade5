"""Adding, handing out and completing queue items."""

import json
from collections import Counter
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime

from taskflow.model import limits
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound
from taskflow.model.text import closest, count, fold, listing, plain
from taskflow.queues import checkboxes, commits, folder
from taskflow.queues.checkboxes import Entry
from taskflow.queues.folder import Queue, Shelf
from taskflow.store import files, leases
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.workflow.views import View


class Contents:
    """A queue's file at one moment, and who holds what."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.text = queue.read(Shelf.TASKS)
        self.entries = checkboxes.parse(self.text)
        self.open = [entry for entry in self.entries if entry.is_open]
        stored = leases.load(queue.lease_file)
        self.leases = {entry: stored[key] for entry, key in _keys(self.open).items() if key in stored}

    def is_held(self, entry: Entry) -> bool:
        return entry in self.leases and self.leases[entry].is_live

    def find(self, text: str) -> Entry | None:
        """By its whole text or its first line. Of equal ones, that which somebody has taken comes first."""
        wanted = checkboxes.unboxed(plain(text))
        title = wanted.partition("\n")[0]
        for candidates in (self.open, self.entries):  # The agent may have ticked it by hand.
            fitting = (
                [entry for entry in candidates if entry.text.strip() == wanted]
                or [entry for entry in candidates if entry.title == title]
                or [entry for entry in candidates if fold(entry.title).split() == fold(title).split()]
            )
            if fitting := [entry for entry in fitting if entry in self.leases] or fitting:
                if len({entry.text for entry in fitting}) > 1:
                    raise InvalidInput(
                        f"{len(fitting)} items begin with {listing([title])}. Give the whole text of one."
                    )
                return fitting[0]
        return None

    def remove(self, entry: Entry) -> None:
        self.queue.write(Shelf.TASKS, checkboxes.without(self.text, entry))
        self.save_leases([other for other in self.open if other != entry])

    def save_leases(self, remaining: list[Entry]) -> None:
        if self.leases:
            kept = {key: self.leases[entry] for entry, key in _keys(remaining).items() if entry in self.leases}
            leases.save(self.queue.lease_file, kept)


def add(workspace: Workspace, category: str, text: str) -> View:
    limits.require_within(len(text), limits.NOTES_CHARACTERS, "The item")
    if not text.strip():
        raise InvalidInput("The item is empty. Say what is to be done.")
    title, *details = checkboxes.unboxed(plain(text)).split("\n")
    with _locked(workspace, category, may_be_new=True) as (contents, _):
        queue, lines = contents.queue, [f"- [ ] {title}", *(f"  {line}".rstrip() for line in details)]
        queue.write(Shelf.TASKS, _with_entry(queue, Shelf.TASKS, contents.text, lines))
        return {
            "category": queue.category,
            "text": title,
            "file": queue.shown(Shelf.TASKS),
            "open": len(contents.open) + 1,
        }


def take_next(workspace: Workspace, category: str) -> View:
    minutes = workspace.config().claims.minutes
    with _locked(workspace, category) as (contents, _):
        view: View = {"category": contents.queue.category, "text": None, "open": len(contents.open)}
        entry = next((entry for entry in contents.open if not contents.is_held(entry)), None)
        if entry is None:
            held = f"Other agents hold the {count(len(contents.open), 'open item')}."
            return view | {"reason": held if contents.open else "The queue is empty."}
        if entry in contents.leases:
            view["warning"] = "It was handed out before, and that lease ran out. Check what has been done."
        contents.leases[entry] = Lease.starting_now("", minutes)
        contents.save_leases(contents.open)
        return view | {"text": entry.text, "lease_minutes": minutes}


def complete(workspace: Workspace, category: str, text: str, notes: str | None) -> View:
    limits.require_within(len(text), limits.FILE_BYTES, "The item")
    limits.require_within(len(notes or ""), limits.NOTES_CHARACTERS, "The notes text")
    should_commit = workspace.config().queues.commit
    title = checkboxes.unboxed(plain(text)).partition("\n")[0]
    with _locked(workspace, category) as (contents, recovered):
        queue = contents.queue
        view: View = {"category": queue.category, "archived_in": queue.shown(Shelf.COMPLETE)}
        if recovered != fold(title) and (entry := contents.find(text)):
            _move(contents, entry, notes)
            view |= {"text": entry.title, "open": len(contents.open) - entry.is_open}
        elif any(fold(done.title) == fold(title) for done in checkboxes.parse(queue.read(Shelf.COMPLETE))):
            view |= {"text": title, "open": len(contents.open), "already_completed": True}
        else:
            raise not_found(contents, title)
    return view | (commits.commit(queue, view["text"]) if should_commit else {})


def not_found(contents: Contents, title: str) -> NotFound:
    near = closest(title, (entry.title for entry in contents.open))
    advice = f"Closest: {listing(near)}." if near else "Give its text as next_queue_item returned it."
    return NotFound(f"Queue item not found in {contents.queue.shown(Shelf.TASKS)}: {listing([title])}. {advice}")


@contextmanager
def _locked(workspace: Workspace, category: str, *, may_be_new: bool = False) -> Generator[tuple[Contents, str | None]]:
    """Also gives the title of an item whose interrupted move had to be finished first."""
    with workspace.lock("queues"):
        queue = folder.find(workspace, category, may_be_new=may_be_new)
        recovered = _finish_interrupted_move(queue)
        yield Contents(queue), recovered


def _move(contents: Contents, entry: Entry, notes: str | None) -> None:
    """The archive is written first, so a crash loses nothing. The journal tells a retry from a recurring item."""
    queue, archive = contents.queue, contents.queue.read(Shelf.COMPLETE)
    first, *more = plain(notes or "").strip().split("\n")
    stamp = f"  - Completed {datetime.now(UTC).astimezone().date()}{': ' if first else ''}{first}"
    lines = [f"- [x] {entry.title}", *entry.details, stamp, *(f"    {line}".rstrip() for line in more)]
    new_archive = _with_entry(queue, Shelf.COMPLETE, archive, lines)
    counts = {"queued": _copies(contents.text, entry.title), "archived": _copies(archive, entry.title)}
    files.write(queue.journal, json.dumps({"title": entry.title, "text": entry.text, **counts}).encode())
    queue.write(Shelf.COMPLETE, new_archive)
    # Read again: `echo >>` takes no lock, and should have as little time as possible to be overwritten.
    latest = Contents(queue)
    if current := (
        entry if latest.text.startswith(contents.text) and entry in latest.entries else latest.find(entry.text)
    ):
        latest.remove(current)
    files.remove(queue.journal)


def _finish_interrupted_move(queue: Queue) -> str | None:
    if not queue.journal.exists():
        return None
    journal = json.loads(queue.journal.read_bytes())
    archived = _copies(queue.read(Shelf.COMPLETE), journal["title"]) > journal["archived"]
    contents = Contents(queue)
    still_queued = _copies(contents.text, journal["title"]) >= journal["queued"]
    if archived and still_queued and (entry := contents.find(journal["text"])):
        contents.remove(entry)
    files.remove(queue.journal)
    return fold(journal["title"]) if archived else None


def _with_entry(queue: Queue, shelf: Shelf, text: str, lines: list[str]) -> str:
    longer = checkboxes.appended(text, "\n".join(lines) + "\n")
    if not any(entry.start >= len(text) for entry in checkboxes.parse(longer)[-1:]):
        raise BrokenFile(
            f"{queue.shown(shelf)} ends inside a code fence or a comment, which would hide the item. Close it."
        )
    return longer


def _copies(text: str, title: str) -> int:
    return sum(entry.title == title for entry in checkboxes.parse(text))


def _keys(entries: list[Entry]) -> dict[Entry, str]:
    """A lease goes by title, not position, so it survives edits to the rest of the file."""
    seen = Counter[str]()
    keys: dict[Entry, str] = {}
    for entry in entries:
        seen[entry.title] += 1
        keys[entry] = f"{seen[entry.title]} {entry.title}"
    return keys
