"""What a queue's files hold. All work that grows with a file is done on reading it, which needs no lock."""

from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress

from taskflow.model.errors import BrokenFile, InvalidInput
from taskflow.model.steps import Action, Step
from taskflow.queues import checkboxes
from taskflow.queues.checkboxes import Entry
from taskflow.queues.folder import Queue, QueueFile, lease_key, split_lease_key
from taskflow.store import leases
from taskflow.store.leases import Lease
from taskflow.text import caseless_key, count, one_line, quote_list
from taskflow.text.diffs import describe_conflict

_SKIPPED_TO_NAME = 5


class ItemFile:
    """The open items or the archive at one moment, indexed. Refuses a file with conflict markers."""

    def __init__(self, queue: Queue, file: QueueFile) -> None:
        self.name, self.text = queue.display_path(file), queue.read(file)
        self._parsed = checkboxes.parse(self.text)
        if line := self._parsed.conflict_line:
            raise BrokenFile(describe_conflict(self.name, line), step=Step(Action.REPAIR_FILE))
        self.entries = self._parsed.entries
        self.open = [entry for entry in self.entries if entry.is_open]
        self._by_text = defaultdict[str, list[Entry]](list)
        self._by_title = defaultdict[str, list[Entry]](list)
        self._open_by_title = defaultdict[str, list[Entry]](list)
        for entry in self.entries:
            self._by_text[single_spaced(entry.text)].append(entry)
            self._by_title[single_spaced(caseless_key(entry.title))].append(entry)
            if entry.is_open:
                self._open_by_title[entry.title].append(entry)

    def with_text(self, text: str) -> list[Entry]:
        """Ignores differences in spacing."""
        return self._by_text.get(single_spaced(text), [])

    def with_similar_title(self, text: str) -> list[Entry]:
        """Entries with the same first line, ignoring spacing and letter case."""
        return self._by_title.get(single_spaced(caseless_key(first_line(text))), [])

    def open_with_title(self, title: str) -> list[Entry]:
        return self._open_by_title.get(title, [])

    def count_title(self, title: str) -> int:
        return sum(entry.title == title for entry in self.with_similar_title(title))

    def appended(self, lines: list[str]) -> str:
        """The text with one more entry."""
        if self._parsed.hides_appended_item:
            raise BrokenFile(f"{self.name} ends inside a code fence or a comment, which would hide the item. Close it.")
        return checkboxes.appended(self.text, "\n".join(lines) + "\n")

    def describe_skipped(self) -> str | None:
        if not (skipped := self._parsed.skipped):
            return None
        named = [f"line {line}, '{one_line(text, 80)}' ({why})" for line, text, why in skipped[:_SKIPPED_TO_NAME]]
        more = f"; and {len(skipped) - len(named)} more" if skipped[len(named) :] else ""
        return (
            f"Skipped {count(len(skipped), 'line')} of {self.name}: {'; '.join(named)}{more}. "
            "An open item begins with '- [ ]' and is under no ticked one."
        )


class Contents:
    """A queue's open items at one moment, and who holds what."""

    def __init__(self, queue: Queue, file: ItemFile) -> None:
        self.queue, self.file, self.open = queue, file, file.open
        self._stored: dict[str, Lease] = {}
        with suppress(BrokenFile):  # A broken config stops every change anyway.
            self._stored = leases.load(queue.lease_file, queue.workspace.config().claims.minutes)
        self.leases: dict[Entry, Lease] = {}
        for key, lease in self._stored.items():
            copy, title = split_lease_key(key)
            same_title = file.open_with_title(title)
            if copy.isdecimal() and len(copy) < 10 and 1 <= int(copy) <= len(same_title):
                self.leases[same_title[int(copy) - 1]] = lease

    @classmethod
    def read(cls, queue: Queue) -> "Contents":
        return cls(queue, ItemFile(queue, QueueFile.TASKS))

    def is_held(self, entry: Entry) -> bool:
        return entry in self.leases and self.leases[entry].is_live

    def find_exact(self, text: str) -> Entry | None:
        """By its whole text, whatever the spacing."""
        return next(iter(self._best_candidates(self.file.with_text(text))), None)

    def find(self, text: str) -> Entry | None:
        """By its whole text, or else by its first line."""
        if entry := self.find_exact(text):
            return entry
        candidates = self._best_candidates(self.file.with_similar_title(text))
        if len({entry.text for entry in candidates}) > 1:
            raise InvalidInput(
                f"{len(candidates)} items begin with {quote_list([first_line(text)])}. Give the whole text of one."
            )
        return next(iter(candidates), None)

    def remove(self, entry: Entry, added_since: str = "") -> None:
        self.queue.write(QueueFile.TASKS, checkboxes.without(self.file.text, entry) + added_since)
        self.save_leases(removed=entry)

    def save_leases(self, removed: Entry | None = None) -> None:
        kept: dict[str, Lease] = {}
        for entry, lease in self.leases.items():
            if entry != removed:
                copy = bisect_left(self.file.open_with_title(entry.title), entry) + 1
                if removed and removed.is_open and removed.title == entry.title and removed.start < entry.start:
                    copy -= 1
                kept[lease_key(entry.title, copy)] = lease
        if kept != self._stored:
            leases.save(self.queue.lease_file, kept)
            self._stored = kept

    def _best_candidates(self, entries: list[Entry]) -> list[Entry]:
        """Those that somebody has taken, else the open ones, else those that an agent has ticked by hand."""
        return [entry for entry in entries if entry in self.leases] or [e for e in entries if e.is_open] or entries


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def single_spaced(text: str) -> str:
    return " ".join(text.split())
