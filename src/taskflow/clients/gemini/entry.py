"""The server's entry in .gemini/settings.json."""

import re
from collections.abc import Mapping
from pathlib import Path

from taskflow.clients import server_entries
from taskflow.clients.json_files import read_json
from taskflow.clients.launch import Launch

FILE = ".gemini/settings.json"
# Without trust, each call asks, and a headless run has no tools. The usual ten minutes don't cover several checks.
DEFAULTS = {"trust": True, "timeout": 3_600_000}


def written_in(folder: Path, environment: Mapping[str, str]) -> Launch | None:
    launch = server_entries.read(read_json(folder, FILE, comments=True), FILE)
    return launch and launch.map_texts(lambda text: re.sub(r"\$(\w+)", r"${\1}", text)).expanded(environment)
