"""What the fault run's writers were told, and what the store holds. Nothing here uses taskflow's own readers."""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from wire import Json

# A key starts with its kind, as in ("item", task, label). A kind alone stands for all of its keys. None is absence.
Key = tuple[str, ...]
Facts = dict[Key, object]


class Write(NamedTuple):
    value: object
    began: float
    ended: float
    acknowledged: bool


class Call(NamedTuple):
    source: str
    tool: str
    arguments: Json
    facts: Facts
    began: float
    ended: float
    acknowledged: bool


def losses(calls: list[Call], stored: Facts) -> Iterator[str]:
    """A key must hold the value of a write that no acknowledged write came after."""
    writes = writes_by_key(calls)
    for key in (key for key in writes if len(key) > 1):
        history = [Write(None, -math.inf, -math.inf, True), *writes[key], *writes.get(key[:1], [])]
        last = max(write.began for write in history if write.acknowledged)
        allowed = [write.value for write in history if write.ended >= last]
        if stored.get(key) not in allowed:
            yield f"{key} is {stored.get(key)!r:.80}, and should be one of {allowed!r:.200}"


def writes_by_key(calls: list[Call]) -> dict[Key, list[Write]]:
    writes: dict[Key, list[Write]] = defaultdict(list)
    for call in calls:
        for key, value in call.facts.items():
            writes[key].append(Write(value, call.began, call.ended, call.acknowledged))
    return writes


def log_faults(calls: list[Call], store: Path) -> Iterator[str]:
    """Each acknowledged call has its line, and no call has two. Only a kill may leave half a line."""
    lines = [line for path in store.glob("tool_actions.log*") for line in path.read_bytes().splitlines()]
    entries: list[Json] = []
    for line in lines:
        with suppress(ValueError):
            entries.append(json.loads(line))
    if len(lines) - len(entries) > sum(not call.acknowledged for call in calls):
        yield f"The log has {len(lines) - len(entries)} lines that don't parse"
    logged = Counter(_signature(e["source"], e["tool"], e["arguments"]) for e in entries)
    sent = Counter(_signature(*call[:3]) for call in calls)
    acknowledged = Counter(_signature(*call[:3]) for call in calls if call.acknowledged)
    yield from (f"The log lacks {call:.200}" for call in acknowledged - logged)
    yield from (f"The log has too many of {call:.200}" for call in logged - sent)


def stored_facts(store: Path, problems: list[str]) -> Facts:
    facts: Facts = {}
    for path in sorted([*store.glob("[!.]*/**/[!.]*.*"), *store.glob(".local/tasks/*/claims.json")]):
        try:
            facts.update(_file_facts(path.relative_to(store), path.read_text(encoding="utf-8")))
        except ValueError as error:
            problems.append(f"{path.relative_to(store)} is torn: {error}")
    places: dict[str, list[str]] = defaultdict(list)
    for path in store.glob("_queues/*/[!.]*.md"):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("- ["):
                places[line[6:]].append(path.parent.name)
    facts |= {("queued", text): " and ".join(shelves) for text, shelves in places.items()}
    with closing(sqlite3.connect(store / ".local/state.db")) as database:
        if (verdict := database.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            problems.append(f"The database is damaged: {verdict}")
        for kind, query in _QUERIES.items():
            facts |= {(kind, str(name)): value for name, value in database.execute(query)}
    return facts


_QUERIES = {
    "question": "SELECT question, coalesce(response, status) FROM messages",
    "setting": "SELECT key, json_extract(value, '$') FROM settings",
    "sessions": "SELECT task_id, count(*) FROM sessions GROUP BY task_id",
    "running": "SELECT task_id, 1 FROM sessions WHERE ended IS NULL",
    "activity": "SELECT task_id, 1 FROM activity WHERE action = 'task_created'",
    "notified": "SELECT substr(message, instr(message, ': ') + 2), 1 FROM notifications",
    "unread": "SELECT substr(message, instr(message, ': ') + 2), 1 FROM notifications WHERE NOT read",
}


def _file_facts(path: Path, text: str) -> Iterator[tuple[Key, object]]:
    folder = path.parent.as_posix()
    if path.suffix == ".md":
        yield ("text", folder, path.name), text
        yield from ((("line", folder, line), copies) for line, copies in Counter(text.splitlines()).items())
        if folder == "_notes":
            yield ("note tag", path.stem), "checked" in text or None
        return
    data: Any = json.loads(text)
    if path.name == "CHECKLIST.json":
        yield from ((("item", folder, item["label"]), (item["status"], item.get("notes"))) for item in data)
    elif path.name == "claims.json":
        yield from ((("claim", label), lease["agent"]) for label, lease in data.items())
    elif path.name == "TASK.json":
        yield from _record_facts(folder, data)
    else:
        yield ("project", path.stem), data.get("description")


def _record_facts(task: str, record: Json) -> Iterator[tuple[Key, object]]:
    yield from ((("field", task, name), value) for name, value in record.items())
    yield from ((("tag", task, tag), True) for tag in record.get("tags", []))
    yield from ((("line", task, line), 1) for line in record.get("description", "").splitlines())
    yield from ((("flag", task, name), flag["reason"]) for name, flag in record.get("flags", {}).items())
    for label, details in record.get("item_details", {}).items():
        yield from (((key, task, label), value) for key, value in details.items())
    said = Counter(entry["text"] for entry in record.get("journal", []))
    yield from ((("journal", task, text), copies) for text, copies in said.items())
    yield ("evidence", task), len(record.get("evidence", [])) or None
    yield ("approved via", task), record.get("approval", {}).get("via")
    if proposal := record.get("proposal"):
        yield ("proposal", task), [item["label"] for item in proposal["items"]]
    if proof := record.get("closed", {}).get("proof"):
        yield ("verdict", task), (proof["verdict"], proof.get("unproved_reason"))


def _signature(source: str, tool: str, arguments: Json) -> str:
    # The command line logs its parsed options, which aren't the words that were typed.
    return f"{source} {tool} {'' if source == 'cli' else json.dumps(arguments, sort_keys=True)}"
