"""A process that outlives a killed `taskflow verify`, and puts the user's files back.

Its stdin is a pipe from that command, so it closes when the command is killed outright.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from taskflow.cli import terminal
from taskflow.model.errors import EXPECTED, explain
from taskflow.registry import open_workspace
from taskflow.store.workspace import Workspace
from taskflow.workflow.progress import Progress
from taskflow.workflow.proof import replay


@contextmanager
def guarding(workspace: Workspace) -> Generator[None]:
    # -P keeps the project's files from shadowing modules. The new session lets it outlive a signal to our group.
    command = [sys.executable, "-P", "-m", __name__, str(workspace.root), str(os.getpid())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True) as guard:
        try:
            yield
        finally:
            guard.kill()


def _main(root: str, process_id: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, Ctrl-C still reaches it.
    sys.stdin.read()
    try:
        replay.undo_killed(open_workspace(Path(root)), int(process_id), Progress(terminal.report))
    except EXPECTED as error:
        terminal.report(f"Could not put the files back, so run verify again. {explain(error)}")


if __name__ == "__main__":
    _main(*sys.argv[1:])
