"""`taskflow-mcp --http`, on a free port of this machine."""

import os
import re
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

from support.project import TASKFLOW_MCP


class Served(NamedTuple):
    url: str
    port: int
    announcement: str


@contextmanager
def serving(project, *arguments, env=None):
    command = [TASKFLOW_MCP, "--http", "--port", "0", *arguments]
    with subprocess.Popen(
        command, cwd=project.root, env=os.environ | (env or {}), stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            announcement = process.stderr.readline() + process.stderr.readline()
            address = re.search(r"http://\S+:(\d+)/mcp", announcement)
            assert address, announcement
            yield Served(address[0], int(address[1]), announcement)
        finally:
            process.kill()
