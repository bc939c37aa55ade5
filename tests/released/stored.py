"""The released store as one JSON file, in which git can neither ignore a file nor change a line end."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

STORE_FILE = Path(__file__).with_name("store.json")
DATABASE = ".local/state.db"


def pack(store):
    """The lines of each file. For the database, they are SQL."""
    files = {}
    for path in sorted(store.rglob("*")):
        name = path.relative_to(store).as_posix()
        if name == DATABASE:
            files[name] = _dump(path)
        elif path.is_file() and not name.startswith(DATABASE):
            files[name] = path.read_bytes().decode().splitlines(keepends=True)
    return {"written_at": time.time(), "files": files}


def unpack(project):
    """Leases and the running timer are moved forward, as if the store had just been written. The rest is exact."""
    packed = json.loads(STORE_FILE.read_bytes())
    age = time.time() - packed["written_at"]
    for name, lines in packed["files"].items():
        text = "".join(lines)
        if name == DATABASE:
            with closing(sqlite3.connect(project.put(name, ""))) as database, database:
                database.executescript(text)
                database.execute("UPDATE sessions SET started = started + ? WHERE ended IS NULL", [age])
        elif name.endswith(("/leases.json", "/claims.json")):
            leases = {key: lease | {"expires": lease["expires"] + age} for key, lease in json.loads(text).items()}
            project.put(name, json.dumps(leases))
        else:
            project.put(name, text)
    write_cited_file(project)
    return project


def write_cited_file(project):
    (project.root / "src").mkdir()
    (project.root / "src/login.py").write_bytes(b"TIMEOUT = 900\n")


def _dump(path):
    with closing(sqlite3.connect(path)) as database:
        pragmas = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("user_version", "journal_mode")
        ]
        return "".join(f"{statement}\n" for statement in [*database.iterdump(), *pragmas]).splitlines(keepends=True)
