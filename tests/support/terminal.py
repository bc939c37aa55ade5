"""An interactive program in a tmux of its own, read and typed into as a person would."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support.programs import require_program


class Terminal:
    def __init__(self, socket, environment):
        self._command, self._environment = [require_program("tmux"), "-u", "-S", socket], environment

    def tmux(self, *arguments):
        command = [*self._command, *arguments]
        return subprocess.run(command, env=self._environment, capture_output=True, encoding="utf-8", timeout=30).stdout

    def wait_for(self, text):
        """The screen, once it shows the text and has stopped changing."""
        deadline, earlier = time.monotonic() + 45, ""
        while text not in (screen := self.tmux("capture-pane", "-p")) or text not in earlier:
            assert time.monotonic() < deadline, f"{text!r} never appeared on:\n{screen}"
            earlier = screen
            time.sleep(1)  # A dialog also ignores the keys that come just as it opens.
        return screen

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.5)


@contextmanager
def terminal(command, folder, environment):
    with tempfile.TemporaryDirectory() as private:  # A socket's path must be short.
        window = Terminal(Path(private, "tmux"), environment)
        window.tmux("new", "-d", "-x", "150", "-y", "60", "-c", folder, *command)
        try:
            yield window
        finally:
            window.tmux("kill-server")
