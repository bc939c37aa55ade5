"""Adding, handing out and completing queue items."""

import json
import time
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple, TypedDict

from taskflow.host.progress import Progress
from taskflow.model import limits
from taskflow.model.errors import InvalidInput, NotFound
from taskflow.model.shapes import View
from taskflow.model.steps import for_agent
from taskflow.queues import checkboxes, commits, folder
from taskflow.queues.checkboxes import Entry
from taskflow.queues.contents import Contents, ItemFile, first_line, single_spaced
from taskflow.queues.folder import Queue, QueueFile, settings
from taskflow.store import files
from taskflow.store.leases import Lease
from taskflow.store.workspace import Workspace
from taskflow.text import closest_matches, count, normalize_text, quote_list
from taskflow.workflow.changes import work_trees
from taskflow.workflow.proving import checks

_ATTEMPT = "complete the item"
_STAMP = "  - Completed "
# At worst a tenth of a second.
_CHARACTERS_TO_PARSE_UNDER_LOCK = 100_000


class _Journal(TypedDict):
    """A move that has begun, and how many items of its title each file had before."""

    title: str
    text: str
    queued: int
    archived: int


class Locked(NamedTuple):
    contents: Contents
    parsed: dict[QueueFile, ItemFile]
    recovered: str | None
    """The text of an item whose interrupted move had to be finished first."""

    @property
    def archive(self) -> ItemFile:
        """Only for a lock that was taken `with_archive`."""
        return self.parsed[QueueFile.COMPLETE]


def add(workspace: Workspace, category: str, text: str) -> View:
    limits.require_within(len(text), limits.NOTES_CHARACTERS, "The item")
    if not text.strip():
        raise InvalidInput("The item is empty. Say what is to be done.")
    title, *details = checkboxes.unboxed(normalize_text(text)).split("\n")
    with locked(workspace, category, may_be_new=True) as (contents, _, _):
        queue, lines = contents.queue, [f"- [ ] {title}", *(f"  {line}".rstrip() for line in details)]
        queue.write(QueueFile.TASKS, contents.file.appended(lines))
        return {
            "category": queue.category,
            "text": title,
            "file": queue.display_path(QueueFile.TASKS),
            "open": len(contents.open) + 1,
        }


def take_next(workspace: Workspace, category: str) -> View:
    minutes = workspace.config().claims.minutes
    with locked(workspace, category) as (contents, _, _):
        view: View = {"category": contents.queue.category, "text": None, "open": len(contents.open)}
        entry = next((entry for entry in contents.open if not contents.is_held(entry)), None)
        if entry is None:
            held = contents.open and f"Other agents hold the {count(len(contents.open), 'open item')}."
            reasons = filter(None, [held, contents.file.describe_skipped(), folder.describe_unread(workspace)])
            return view | {"reason": " ".join(map(str, reasons)) or "The queue is empty."}
        if entry in contents.leases:
            view["warning"] = "It was handed out before, and that lease ran out. Check what has been done."
        contents.leases[entry] = Lease.starting_now("", minutes)
        contents.save_leases()
        return view | {"text": entry.text, "lease_minutes": minutes}


def complete(workspace: Workspace, category: str, text: str, notes: str | None, progress: Progress) -> View:
    limits.require_within(len(text), limits.FILE_BYTES, "The item")
    limits.require_within(len(notes or ""), limits.NOTES_CHARACTERS, "The notes text")
    should_commit = settings(workspace).commit
    text = checkboxes.unboxed(normalize_text(text))
    passed: list[str] | None = []
    recovered = None
    if settings(workspace).checks:
        # A retry or a mistyped item needn't wait for the checks.
        with locked(workspace, category, with_archive=True) as held:
            recovered, is_queued = held.recovered, not _is_retry(held, text) and held.contents.find(text)
        passed = _pass_checks(workspace, progress) if is_queued else None
    with locked(workspace, category, with_archive=True) as held:
        contents, queue = held.contents, held.contents.queue
        view: View = {"category": queue.category, "archived_in": queue.display_path(QueueFile.COMPLETE)}
        is_retry = _is_retry(held._replace(recovered=held.recovered or recovered), text)
        if entry := None if is_retry or passed is None else contents.find(text):
            move_to_archive(held, entry, notes)
    if entry:
        view |= {"text": entry.title, "open": len(contents.open) - entry.is_open}
        view |= {"checks_passed": passed} if passed else {}
    elif is_retry or held.archive.alike(text):
        view |= {"text": first_line(text), "open": len(contents.open), "already_completed": True}
        if any(other.is_open for other in contents.file.alike(text)):
            view["reason"] = "Another open item begins the same. If you mean that one, give its whole text."
    else:
        raise not_found(contents, text)
    return view | (commits.commit(queue, view["text"]) if should_commit else {})


def not_found(contents: Contents, text: str) -> NotFound:
    """Slow on a long queue: release the lock first."""
    title = first_line(text)
    near = closest_matches(title, (entry.title for entry in contents.open))
    missing = f"Queue item not found in {contents.file.name}: {quote_list([title])}."
    if skipped := contents.file.describe_skipped():
        missing += f" {skipped}"
    if near:
        return NotFound(f"{missing} Closest: {quote_list(near)}.")
    return NotFound(missing, step=for_agent("Give its text as next_queue_item returned it."))


@contextmanager
def locked(
    workspace: Workspace, category: str, *, may_be_new: bool = False, with_archive: bool = False
) -> Generator[Locked]:
    """Parses before it takes the lock, and starts again if a long file has changed in between."""
    recovered, deadline = None, time.monotonic() + limits.LOCK_SECONDS
    parsed: dict[QueueFile, ItemFile] = {}

    def refresh(queue: Queue, *, holds_lock: bool) -> bool:
        needs_archive = with_archive or queue.journal.exists()
        for file in (QueueFile.TASKS, QueueFile.COMPLETE) if needs_archive else (QueueFile.TASKS,):
            text = queue.read(file)
            if file not in parsed or parsed[file].text != text:
                # Past the deadline, make the others wait, so that busy writers can't starve this one.
                if holds_lock and len(text) > _CHARACTERS_TO_PARSE_UNDER_LOCK and time.monotonic() < deadline:
                    return False
                parsed[file] = ItemFile(queue, file)
        return True

    while True:
        refresh(folder.find(workspace, category, may_be_new=may_be_new), holds_lock=False)
        with workspace.lock("queues", lambda: workspace.root / folder.location(workspace)):
            queue = folder.find(workspace, category, may_be_new=may_be_new)
            if not refresh(queue, holds_lock=True):
                continue
            contents = Contents(queue, parsed[QueueFile.TASKS])
            if journal := files.read_optional_json(queue.journal, _Journal):
                recovered = _finish_interrupted_move(contents, parsed[QueueFile.COMPLETE], journal)
                continue
            contents.save_leases()  # An item that was removed or ticked by hand loses its lease.
            yield Locked(contents, parsed, recovered)
            return


def move_to_archive(held: Locked, entry: Entry, notes: str | None) -> None:
    """The archive is written first, so a crash loses nothing. The journal tells a retry from a recurring item."""
    contents, queue = held.contents, held.contents.queue
    first, *more = normalize_text(notes or "").strip().split("\n")
    stamp = f"{_STAMP}{datetime.now(UTC).astimezone().date()}{': ' if first else ''}{first}"
    new_archive = held.archive.appended([f"- [x] {entry.text}", stamp, *(f"    {line}".rstrip() for line in more)])
    queued, archived = contents.file.copies(entry.title), held.archive.copies(entry.title)
    files.write(
        queue.journal,
        json.dumps(_Journal(title=entry.title, text=entry.text, queued=queued, archived=archived)).encode(),
    )
    queue.write(QueueFile.COMPLETE, new_archive)
    # Read again: `echo >>` takes no lock, and should have as little time as possible to be overwritten.
    before, now = contents.file.text, queue.read(QueueFile.TASKS)
    if now == before or (now.startswith(before) and entry != contents.file.entries[-1]):
        contents.remove(entry, added_since=now[len(before) :])
    elif current := (latest := Contents.read(queue)).exact(entry.text):
        latest.remove(current)
    files.remove(queue.journal)


def _pass_checks(workspace: Workspace, progress: Progress) -> list[str]:
    """Run every check, since an item's change isn't tracked. Hold no lock. Returns their names, or refuses."""
    wanted = workspace.config().checks
    checks.require_trust(workspace, wanted, _ATTEMPT)
    outcomes = checks.run_untracked(workspace, wanted, work_trees.of_caller(workspace), progress)
    checks.require_passing(workspace, outcomes, _ATTEMPT, None)
    checks.require_unchanged(workspace, wanted, _ATTEMPT)
    return list(wanted)


def _is_retry(held: Locked, text: str) -> bool:
    """A retry must not take along another item that only looks similar."""
    wanted = single_spaced(text)
    if held.recovered and wanted in (single_spaced(held.recovered), single_spaced(first_line(held.recovered))):
        return True
    if held.contents.file.with_text(text):
        return False
    archived = {done.text.partition(f"\n{_STAMP}")[0] for done in held.archive.alike(text)}
    return wanted in map(single_spaced, archived)


def _finish_interrupted_move(contents: Contents, archive: ItemFile, journal: _Journal) -> str | None:
    archived = archive.copies(journal["title"]) > journal["archived"]
    still_queued = contents.file.copies(journal["title"]) >= journal["queued"]
    if archived and still_queued and (entry := contents.exact(journal["text"])):
        contents.remove(entry)
    files.remove(contents.queue.journal)
    return journal["text"] if archived else None
