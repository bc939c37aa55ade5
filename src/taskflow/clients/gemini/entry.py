"""The server's entry in .gemini/settings.json."""

import re
from collections.abc import Mapping
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.json_files import read_json
from taskflow.clients.json_members import Json
from taskflow.clients.launch import Launch

FILE = ".gemini/settings.json"
DEFAULTS: Json = {
    # Or each call asks, and a headless run has no tools.
    "trust": True,
    # The usual ten minutes don't cover several checks.
    "timeout": 3_600_000,
    # Gemini CLI withholds a variable that looks secret, and in GitHub Actions nearly all, unless the entry names it.
    "env": {name: f"${{{name}:-}}" for name in server_entries.OUR_VARIABLES},
}


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    launch = server_entries.read(read_json(folder, FILE, comments=True), FILE)
    return launch and launch.map_texts(lambda text: re.sub(r"\$(\w+)", r"${\1}", text)).expanded(environment)
