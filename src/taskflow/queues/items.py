"""Adding, handing out and completing queue items."""

import json
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TypedDict

from taskflow.model import limits
from taskflow.model.errors import BrokenFile, InvalidInput, NotFound
from taskflow.model.shapes import View
from taskflow.model.steps import for_agent
from taskflow.model.text import caseless_key, closest_matches, count, normalize_text, quote_list
from taskflow.queues import checkboxes, commits, folder
from taskflow.queues.checkboxes import Entry
from taskflow.queues.feature import settings
from taskflow.queues.folder import Queue, QueueFile
from taskflow.queues.holders import lease_key
from taskflow.store import files, leases
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace

_STAMP = "  - Completed "


class _Journal(TypedDict):
    """A move that has begun, and how many items of its title each file had before."""

    title: str
    text: str
    queued: int
    archived: int


class Contents:
    """A queue's file at one moment, and who holds what."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.text = queue.read(QueueFile.TASKS)
        self.entries = checkboxes.parse(self.text)
        self.open = [entry for entry in self.entries if entry.is_open]
        self._stored = leases.load(queue.lease_file)
        self.leases = {entry: self._stored[key] for entry, key in _keys(self.open) if key in self._stored}

    def is_held(self, entry: Entry) -> bool:
        return entry in self.leases and self.leases[entry].is_live

    def exact(self, text: str) -> Entry | None:
        """By its whole text, whatever the spacing."""
        words = text.split()
        return next(iter(self._likeliest([entry for entry in self.entries if entry.text.split() == words])), None)

    def find(self, text: str) -> Entry | None:
        """By its whole text, or else by its first line."""
        if entry := self.exact(text):
            return entry
        fitting = self._likeliest(self.alike(text))
        if len({entry.text for entry in fitting}) > 1:
            raise InvalidInput(
                f"{len(fitting)} items begin with {quote_list([_title(text)])}. Give the whole text of one."
            )
        return next(iter(fitting), None)

    def alike(self, text: str) -> list[Entry]:
        words = caseless_key(_title(text)).split()
        return [entry for entry in self.entries if caseless_key(entry.title).split() == words]

    def remove(self, entry: Entry) -> None:
        self.queue.write(QueueFile.TASKS, checkboxes.without(self.text, entry))
        self.save_leases([other for other in self.open if other != entry])

    def save_leases(self, remaining: list[Entry]) -> None:
        kept = {key: self.leases[entry] for entry, key in _keys(remaining) if entry in self.leases}
        if kept != self._stored:
            leases.save(self.queue.lease_file, kept)
            self._stored = kept

    def _likeliest(self, entries: list[Entry]) -> list[Entry]:
        """Those that somebody has taken, else the open ones, else those that an agent has ticked by hand."""
        return [entry for entry in entries if entry in self.leases] or [e for e in entries if e.is_open] or entries


def add(workspace: Workspace, category: str, text: str) -> View:
    limits.require_within(len(text), limits.NOTES_CHARACTERS, "The item")
    if not text.strip():
        raise InvalidInput("The item is empty. Say what is to be done.")
    title, *details = checkboxes.unboxed(normalize_text(text)).split("\n")
    with locked(workspace, category, may_be_new=True) as (contents, _):
        queue, lines = contents.queue, [f"- [ ] {title}", *(f"  {line}".rstrip() for line in details)]
        queue.write(QueueFile.TASKS, _with_entry(queue, QueueFile.TASKS, contents.text, lines))
        return {
            "category": queue.category,
            "text": title,
            "file": queue.display_path(QueueFile.TASKS),
            "open": len(contents.open) + 1,
        }


def take_next(workspace: Workspace, category: str) -> View:
    minutes = workspace.config().claims.minutes
    with locked(workspace, category) as (contents, _):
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
    should_commit = settings(workspace).commit
    text = checkboxes.unboxed(normalize_text(text))
    with locked(workspace, category) as (contents, recovered):
        queue = contents.queue
        view: View = {"category": queue.category, "archived_in": queue.display_path(QueueFile.COMPLETE)}
        if entry := _to_complete(contents, text, recovered):
            _move(contents, entry, notes)
            view |= {"text": entry.title, "open": len(contents.open) - entry.is_open}
        else:
            view |= {"text": _title(text), "open": len(contents.open), "already_completed": True}
            if any(other.is_open for other in contents.alike(text)):
                view["reason"] = "Another open item begins the same. If you mean that one, give its whole text."
    return view | (commits.commit(queue, view["text"]) if should_commit else {})


def not_found(contents: Contents, text: str) -> NotFound:
    title = _title(text)
    near = closest_matches(title, (entry.title for entry in contents.open))
    missing = f"Queue item not found in {contents.queue.display_path(QueueFile.TASKS)}: {quote_list([title])}."
    if near:
        return NotFound(f"{missing} Closest: {quote_list(near)}.")
    return NotFound(missing, step=for_agent("Give its text as next_queue_item returned it."))


@contextmanager
def locked(workspace: Workspace, category: str, *, may_be_new: bool = False) -> Generator[tuple[Contents, str | None]]:
    """Also gives the text of an item whose interrupted move had to be finished first."""
    with workspace.lock("queues", lambda: workspace.root / folder.location(workspace)):
        queue = folder.find(workspace, category, may_be_new=may_be_new)
        recovered = _finish_interrupted_move(queue)
        contents = Contents(queue)
        contents.save_leases(contents.open)  # An item that was removed or ticked by hand loses its lease.
        yield contents, recovered


def _to_complete(contents: Contents, text: str, recovered: str | None) -> Entry | None:
    """None if the call is a retry, which must not take along another item that only looks similar."""
    if recovered and text.split() in (recovered.split(), _title(recovered).split()):
        return None
    if entry := contents.exact(text):
        return entry
    title = caseless_key(_title(text)).split()
    archived = [
        e for e in checkboxes.parse(contents.queue.read(QueueFile.COMPLETE)) if caseless_key(e.title).split() == title
    ]
    if any(done.text.partition(f"\n{_STAMP}")[0].split() == text.split() for done in archived):
        return None
    if not ((entry := contents.find(text)) or archived):
        raise not_found(contents, text)
    return entry


def _move(contents: Contents, entry: Entry, notes: str | None) -> None:
    """The archive is written first, so a crash loses nothing. The journal tells a retry from a recurring item."""
    queue, archive = contents.queue, contents.queue.read(QueueFile.COMPLETE)
    first, *more = normalize_text(notes or "").strip().split("\n")
    stamp = f"{_STAMP}{datetime.now(UTC).astimezone().date()}{': ' if first else ''}{first}"
    lines = [f"- [x] {entry.title}", *entry.details, stamp, *(f"    {line}".rstrip() for line in more)]
    new_archive = _with_entry(queue, QueueFile.COMPLETE, archive, lines)
    queued, archived = (_copies(entries, entry.title) for entries in (contents.entries, checkboxes.parse(archive)))
    files.write(
        queue.journal,
        json.dumps(_Journal(title=entry.title, text=entry.text, queued=queued, archived=archived)).encode(),
    )
    queue.write(QueueFile.COMPLETE, new_archive)
    # Read again: `echo >>` takes no lock, and should have as little time as possible to be overwritten.
    if queue.read(QueueFile.TASKS) == contents.text:
        contents.remove(entry)
    elif current := (latest := Contents(queue)).exact(entry.text):
        latest.remove(current)
    files.remove(queue.journal)


def _finish_interrupted_move(queue: Queue) -> str | None:
    if (journal := files.read_optional_json(queue.journal, _Journal)) is None:
        return None
    archived = _copies(checkboxes.parse(queue.read(QueueFile.COMPLETE)), journal["title"]) > journal["archived"]
    contents = Contents(queue)
    still_queued = _copies(contents.entries, journal["title"]) >= journal["queued"]
    if archived and still_queued and (entry := contents.exact(journal["text"])):
        contents.remove(entry)
    files.remove(queue.journal)
    return journal["text"] if archived else None


def _with_entry(queue: Queue, file: QueueFile, text: str, lines: list[str]) -> str:
    longer = checkboxes.appended(text, "\n".join(lines) + "\n")
    if not any(entry.start >= len(text) for entry in checkboxes.parse(longer)[-1:]):
        raise BrokenFile(
            f"{queue.display_path(file)} ends inside a code fence or a comment, which would hide the item. Close it."
        )
    return longer


def _title(text: str) -> str:
    return text.partition("\n")[0]


def _copies(entries: list[Entry], title: str) -> int:
    return sum(entry.title == title for entry in entries)


def _keys(entries: list[Entry]) -> Iterator[tuple[Entry, str]]:
    seen = Counter[str]()
    for entry in entries:
        seen[entry.title] += 1
        yield entry, lease_key(entry.title, seen[entry.title])
