"""What files held before `init`, so that `init --remove` can give back the same bytes.

The copies are in the person's home, where a clone can't forge them and git can't publish them.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from taskflow.clients.changes import Change
from taskflow.host import home
from taskflow.model.shapes import dump_json
from taskflow.model.text import fingerprint
from taskflow.store import files


class _Copy(NamedTuple):
    before: str | None
    after: str | None


def remember(change: Change, *, is_first: bool) -> None:
    """Unless this is the first `init`, the old text already holds our additions, and is no original."""
    with suppress(OSError):  # Without a copy, our additions are still taken out one by one.
        known = _load(change)
        if known and known.after == change.old:
            copy = _Copy(known.before, change.new)
        elif is_first:
            copy = _Copy(change.old, change.new)
        else:
            return
        texts = {key: text for key, text in copy._asdict().items() if text is not None}
        home.update(_name(change), lambda _: dump_json(texts))


def restoring(removal: Change, *, force: bool) -> Change:
    """The change that brings back the original if the file is as `init` left it, and otherwise `removal`."""
    known = _load(removal)
    if known is None or known.after != removal.old:
        return removal
    if known.before != known.after:
        return replace(removal, new=known.before, remark="")
    if force or removal.old == removal.new:
        return removal
    return replace(removal, new=removal.old, remark="it was like this before init")


def forget(change: Change) -> None:
    with suppress(OSError):
        files.remove(home.home_folder() / _name(change))


def _load(change: Change) -> _Copy | None:
    with suppress(OSError):
        if texts := files.read_optional_json(home.home_folder() / _name(change), dict[str, str]):
            return _Copy(texts.get("before"), texts.get("after"))
    return None


def _name(change: Change) -> str:
    return f"originals/{fingerprint(str(change.root / change.name))}.json"
