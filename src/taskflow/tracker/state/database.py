"""Opening the local database. Each use has its own connection, so the file may be removed between two."""

import json
import os
import sqlite3
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from taskflow.model import limits
from taskflow.model.errors import TaskflowError
from taskflow.model.pages import Page, page_bounds
from taskflow.model.steps import for_person
from taskflow.store import files
from taskflow.store.workspace import LOCAL, Workspace, display_path

T = TypeVar("T")
Database = sqlite3.Connection

FILE = "state.db"
MIGRATIONS = Path(__file__).with_name("migrations")
"""SQL files in order of name. A database's version is the number of them that it has been through."""
_SIDE_FILES = ("-wal", "-shm", "-journal")
_NAME = display_path(LOCAL, FILE)


class DatabaseUnavailable(TaskflowError):
    pass


@contextmanager
def reading(workspace: Workspace) -> Generator[Database]:
    """Where there is no database yet, this reads an empty one and creates nothing."""
    path = _path(workspace)
    with _translate_errors(), closing(_connect(path) if _exists(path) else _open_new(":memory:")) as database:
        database.execute("BEGIN")
        _share_permissions(path)
        yield database


@contextmanager
def writing(workspace: Workspace) -> Generator[Database]:
    """One transaction. Writers queue on our lock, because SQLite's own waiting lets a busy one starve the others."""
    path = _path(workspace)
    with _translate_errors(), workspace.lock("database"):
        if not _exists(path):
            _create(path)
        with closing(_connect(path)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            _share_permissions(path)
            yield database


def rename_task(database: Database, old_id: str, new_id: str) -> None:
    """All that is known of a task follows it into the archive, so that a new task of the same id starts clean."""
    for table in ("sessions", "messages", "activity", "notifications"):
        database.execute(f"UPDATE {table} SET task_id = ? WHERE task_id = ?", (new_id, old_id))


def page_of(
    database: Database,
    selection: str,
    values: Sequence[object],
    view: Callable[[sqlite3.Row], T],
    limit: int | None,
    cursor: str | None,
) -> Page[T]:
    """Newest first. `selection` is a table with its WHERE clause."""
    start, size = page_bounds(limit, cursor)
    (total,) = database.execute(f"SELECT count(*) FROM {selection}", values).fetchone()
    rows = database.execute(f"SELECT * FROM {selection} ORDER BY id DESC LIMIT ? OFFSET ?", [*values, size, start])
    return Page([view(row) for row in rows], total, str(start + size) if start + size < total else None)


def address_of(path: Path) -> str:
    """The file's URI. SQLite accepts no host there, so a Windows share's host goes into the path."""
    address = path.as_uri()
    return address if address.startswith("file:///") else address.replace("file:", "file://", 1)


def _path(workspace: Workspace) -> Path:
    for ending in _SIDE_FILES:
        workspace.path(LOCAL, FILE + ending)  # SQLite opens these by itself, and they too may be links.
    return workspace.path(LOCAL, FILE)


def _share_permissions(path: Path) -> None:
    for ending in ("", *_SIDE_FILES):
        files.share(f"{path}{ending}", path.parent)


def _exists(path: Path) -> bool:
    with suppress(FileNotFoundError, NotADirectoryError):
        return path.stat().st_size > 0
    return False


def _connect(path: Path) -> Database:
    options = "mode=rw"
    if not os.access(path, os.W_OK) and not os.path.exists(f"{path}-wal"):
        options = "mode=ro&immutable=1"  # Or SQLite leaves files of ours behind, which its owner can't write.
    database = sqlite3.connect(
        f"{address_of(path)}?{options}", uri=True, timeout=limits.LOCK_SECONDS, isolation_level=None
    )
    try:
        database.execute("PRAGMA synchronous = FULL")
        _migrate(database)
    except BaseException:
        database.close()
        raise
    database.row_factory = sqlite3.Row
    return database


def _open_new(name: Path | str) -> Database:
    database = sqlite3.connect(name, isolation_level=None)
    _migrate(database)
    database.execute("PRAGMA journal_mode = WAL")
    database.row_factory = sqlite3.Row
    return database


def _migrate(database: Database) -> None:
    """Bring the tables up to date, in one transaction: after a kill, the database is the old one or the new one."""
    scripts = sorted(MIGRATIONS.glob("*.sql"))
    if (version := _version(database)) > len(scripts):
        raise DatabaseUnavailable(f"{_NAME} has version {version}, and we know {len(scripts)}. Upgrade taskflow-mcp.")
    if version < len(scripts):
        steps = "".join(script.read_text(encoding="utf-8") for script in scripts[version:])
        try:
            database.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {len(scripts)}; COMMIT;")
        except sqlite3.OperationalError:
            database.rollback()
            if _version(database) == version:  # Otherwise another process got there first.
                raise


def _version(database: Database) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _create(path: Path) -> None:
    """Built aside and moved into place, so that no reader meets half a schema."""
    draft = path.with_name(f"{FILE}.new")
    # By name, since the old database may have been moved to `state.db.bak`.
    for ending in _SIDE_FILES:
        for database in (path, draft):
            Path(f"{database}{ending}").unlink(missing_ok=True)
    draft.unlink(missing_ok=True)
    _open_new(draft).close()
    files.move(draft, path)


@contextmanager
def _translate_errors() -> Generator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, json.JSONDecodeError, UnicodeDecodeError) as error:
        # An error of Python's own, as for a value that isn't UTF-8 or JSON, has no name.
        name: str = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")
        cause = f"{_NAME} can't be used: {error}. Task files are not affected."
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            step = for_person(
                "move that file away. A new one is then made, without past timers, questions and activity"
            )
            raise DatabaseUnavailable(cause, step=step) from None
        remedy = "The disk may be full, or the folder read-only. Fix the cause, and try again."
        raise DatabaseUnavailable(f"{cause} {remedy}") from None
