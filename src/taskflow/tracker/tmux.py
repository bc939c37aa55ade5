"""Typing an answer into the pane of the agent that asked. No shell is involved, and none may receive it."""

import json
import os
import subprocess
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from taskflow.model.text import clip_bytes

_TYPED_BYTES = 2_000  # A terminal drops what goes past its line buffer.
_PANE_REPORT = "#{pane_id} #{pane_pid} #{pane_tty} #{pane_in_mode}#{pane_synchronized}#{pane_input_off}"
_SHELLS = {"sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "csh", "tcsh", "nu", "pwsh"}


class _Process(NamedTuple):
    parent: int
    state: str
    started: str
    program: str
    terminal: str | None

    @property
    def takes_input(self) -> bool:
        return "+" in self.state and self.program not in _SHELLS


def own_terminal() -> str | None:
    """Where this server runs, if that is in tmux. The start time tells it from a later process with its number."""
    socket, pane = os.environ.get("TMUX", "").rsplit(",", 2)[0], os.environ.get("TMUX_PANE")
    process = _processes().get(os.getpid()) if socket and pane else None
    return process and json.dumps({"socket": socket, "pane": pane, "pid": os.getpid(), "started": process.started})


def type_answer(terminal: str, question_id: str, answer: str) -> str | None:
    """Returns why it was not typed, or None if it was."""
    place = json.loads(terminal)
    tmux, target = ("tmux", "-S", place["socket"]), ("-t", place["pane"])
    report = _run(*tmux, "display-message", "-p", *target, _PANE_REPORT)
    match (report or "").split():
        case [pane, pane_pid, pane_terminal, modes] if pane == place["pane"]:
            if not _is_listening(place["pid"], place["started"], int(pane_pid), pane_terminal):
                return "the agent is no longer at the front of its pane"
            if modes.strip("0"):
                return "its pane is in copy mode, takes no input or is synchronised with others"
        case _:
            return "its pane is gone"
    spaced = " ".join(answer.split())
    text = "".join(c for c in spaced if unicodedata.category(c) not in ("Cc", "Cs"))
    # The prefix keeps a leading ! or / from being a command, and the closing quote keeps tmux from eating a final ;
    # An agent that ends without reading the line leaves it to the shell. The lone ) makes that a syntax error.
    line = f'[taskflow] Answer to question {question_id}) "{clip_bytes(text, _TYPED_BYTES)}"'
    for keys in (("-l", "--", line), ("Enter",)):
        if _run(*tmux, "send-keys", *target, *keys) is None:
            return "tmux refused"
    return None


def _is_listening(server_pid: int, started: str, pane_pid: int, pane_terminal: str) -> bool:
    """The server still runs under that pane, and it or its agent is what reads the keyboard there."""
    processes = _processes()
    line = list(_lineage(processes, server_pid))
    if pane_pid not in line or processes[server_pid].started != started:
        return False
    family = [processes[pid] for pid in line[: line.index(pane_pid) + 1]]
    # A terminal window or an editor that was started from the pane passes on its variables, but not its keyboard.
    elsewhere = any(process.terminal not in (None, pane_terminal) for process in family)
    stopped = any(process.state[0] in "TZ" for process in family)
    return not (elsewhere or stopped) and any(process.takes_input for process in family)


def _lineage(processes: dict[int, _Process], pid: int) -> Iterator[int]:
    while pid > 1 and pid in processes:
        yield pid
        pid = processes[pid].parent


def _processes() -> dict[int, _Process]:
    columns = [part for column in ("pid", "ppid", "stat", "tty", "lstart", "comm") for part in ("-o", f"{column}=")]
    found: dict[int, _Process] = {}
    for line in (_run("ps", "-A", *columns, LC_ALL="C", TZ="UTC") or "").splitlines():
        pid, parent, state, terminal, *rest = line.split()
        program = os.path.basename(" ".join(rest[5:])).lstrip("-")
        device = None if "?" in terminal else f"/dev/{terminal}"
        found[int(pid)] = _Process(int(parent), state, " ".join(rest[:5]), program, device)
    return found


def _run(*command: str, **variables: str) -> str | None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True, env=os.environ | variables
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
