import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from support.programs import require_program
from support.project import TASKFLOW, TASKFLOW_MCP
from support.servers import posix_only

pytestmark = [pytest.mark.anyio, posix_only]

ASKER = shlex.join([sys.executable, str(Path(__file__).with_name("asker.py")), TASKFLOW_MCP])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.02)


class Pane:
    """An interactive shell in a tmux server of its own."""

    def __init__(self, project, socket):
        self.project, self.socket, self.pids = project, socket, []

    def tmux(self, *arguments):
        command = [require_program("tmux"), "-f", os.devnull, "-S", self.socket, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, cwd=self.project.root).stdout

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        self.tmux("send-keys", "Enter")

    def read(self, name):
        path = self.project.root / name
        return path.read_bytes().decode() if path.exists() else ""

    def start(self, command=ASKER):
        self.type(command)
        until(lambda: self.read("pids").endswith("\n"))
        self.pids = [int(pid) for pid in self.read("pids").split()]

    def heard(self):
        """The lines that reached the asker. Keys arrive in order, so none can follow the last one here."""
        self.type("END")
        until(lambda: self.read("heard").endswith("END\n"))
        return self.read("heard").split("\n")[:-2]

    def shell_screen(self):
        """What the pane shows once its shell has dealt with all that was typed."""
        until(lambda: self.type("touch idle") or (self.project.root / "idle").exists())
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait_for_shell(self):
        until(lambda: self.tmux("display-message", "-p", "#{pane_current_command}") == "bash\n")


@pytest.fixture
def pane(project):
    require_program("ps")
    project.configure("inbox.tmux = true")
    # A socket's path must be shorter than pytest's folders are.
    with tempfile.TemporaryDirectory() as folder:
        pane = Pane(project, f"{folder}/socket")
        pane.tmux("new-session", "-d", "env", "HISTFILE=", require_program("bash"), "--norc", "--noprofile")
        yield pane
        for pid in pane.pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with suppress(subprocess.CalledProcessError):
            pane.tmux("kill-server")


@pytest.mark.parametrize("options", ["", "same-group"])
def test_hostile_answers_arrive_as_one_line_of_text(project, pane, options):
    pane.start(f"{ASKER} {options}")
    hostile = "!touch a; $(touch b) `touch c` \"'\n/exit\r\x03\x04\x1a\x1b[A\x7f\x9b C-c #{pane_id} Zoë ;"
    assert "typed it" in project.cli("answer", "1\n", hostile)
    assert "typed it" in project.cli("answer", "2", "é" * 5_000)
    first, second = pane.heard()
    text = "!touch a; $(touch b) `touch c` \"' /exit [A C-c #{pane_id} Zoë ;"
    assert first == f'[taskflow] Answer to question 1) "{text}"'
    assert second.endswith('é…"')
    assert {path.name for path in project.root.iterdir()} == {".tasks", "heard", "pids"}


def test_racing_answers_are_typed_at_most_once_and_a_dismissal_never(project, pane):
    pane.start()
    project.cli("dismiss", "2")

    def answer(text):
        return subprocess.run([TASKFLOW, "answer", "1", text], cwd=project.root, capture_output=True).returncode

    with ThreadPoolExecutor() as pool:
        statuses = dict(zip("abc", pool.map(answer, "abc"), strict=True))
    (winner,) = (text for text, status in statuses.items() if status == 0)
    assert pane.heard() == [f'[taskflow] Answer to question 1) "{winner}"']


def test_an_answer_that_the_agent_never_read_runs_nothing_in_the_shell(project, pane):
    pane.start(f"{ASKER} busy")
    project.cli("answer", "1", '$(touch ran) "; touch ran; "')
    os.kill(pane.pids[0], signal.SIGKILL)
    pane.wait_for_shell()
    assert "syntax error" in pane.shell_screen()
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("fate", ["dead", "suspended", "in the background", "on another terminal"])
async def test_nothing_is_typed_unless_the_asker_reads_the_pane_and_polling_still_works(agent, project, pane, fate):
    match fate:
        case "in the background":
            pane.start(f"{ASKER} busy &")
        case "on another terminal":
            window = "import pty, os, sys; os.wait() if pty.fork()[0] else os.execv(sys.argv[1], sys.argv[1:])"
            pane.start(f"{shlex.join([sys.executable, '-c', window])} {ASKER} &")
        case _:
            pane.start()
            pane.tmux("send-keys", "C-z" if fate == "suspended" else "C-c")
    pane.wait_for_shell()
    assert "not typed" in project.cli("answer", "1", "That one")
    assert "That one" not in pane.shell_screen()
    assert (await agent.data("check_response", message_id=1))["response"] == "That one"


def test_nothing_is_typed_into_a_pane_that_is_busy_or_gone(project, pane):
    pane.start()
    pane.tmux("copy-mode")
    assert "copy mode" in project.cli("answer", "1", "One")
    pane.tmux("send-keys", "-X", "cancel")
    assert pane.heard() == []
    pane.tmux("kill-server")
    assert "gone" in project.cli("answer", "2", "Two")


async def test_a_server_that_only_inherited_the_variables_gets_nothing_typed(project, pane):
    async with project.spawn("--toolsets", "inbox", env={"TMUX": f"{pane.socket},1,0", "TMUX_PANE": "%0"}) as outsider:
        await outsider.call("ask_user", question="Which?")
        assert "not typed" in project.cli("answer", "1", "That one")
    assert "That one" not in pane.shell_screen()


def test_nothing_is_typed_with_the_setting_off_or_the_input_off(project, pane):
    pane.start()
    pane.tmux("select-pane", "-d")
    assert "not typed" in project.cli("answer", "1", "One")
    pane.tmux("select-pane", "-e")
    project.configure("")
    project.cli("answer", "2", "Two")
    assert pane.heard() == []
