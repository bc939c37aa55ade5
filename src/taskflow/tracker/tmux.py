"""Typing an answer into the pane of the agent that asked. No shell is involved, and none may receive it."""

import json
import os
import subprocess
import unicodedata

from taskflow.text import clip_bytes

_TYPED_BYTES = 2_000  # A terminal drops what goes past its line buffer.
_PANE_FORMAT = "#{pane_id} #{pane_pid} #{pane_tty} #{pane_in_mode}#{pane_synchronized}#{pane_input_off}"
_SHELLS = {"sh", "bash", "zsh", "fish", "dash", "ash", "ksh", "csh", "tcsh", "nu", "pwsh"}


def own_terminal() -> str | None:
    """Where this server runs, if that is in tmux. The start time tells it from a later process with the same pid."""
    socket, pane = os.environ.get("TMUX", "").rsplit(",", 2)[0], os.environ.get("TMUX_PANE")
    if not (socket and pane):
        return None
    import psutil

    return json.dumps({"socket": socket, "pane": pane, "pid": os.getpid(), "started": psutil.Process().create_time()})


def type_answer(terminal: str, question_id: str, answer: str) -> str | None:
    """Returns why it was not typed, or None if it was."""
    place = json.loads(terminal)
    tmux, target = ("tmux", "-S", place["socket"]), ("-t", place["pane"])
    report = _run(*tmux, "display-message", "-p", *target, _PANE_FORMAT)
    match (report or "").split():
        case [pane, pane_pid, pane_terminal, modes] if pane == place["pane"]:
            if not _agent_reads_pane(place["pid"], place["started"], int(pane_pid), pane_terminal):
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


def _agent_reads_pane(server_pid: int, started: float, pane_pid: int, pane_terminal: str) -> bool:
    """The server still runs under that pane, and it or its agent is what reads the keyboard there."""
    import psutil

    try:
        server = psutil.Process(server_pid)
        ancestry = [server, *server.parents()]
        pids = [process.pid for process in ancestry]
        if pane_pid not in pids or server.create_time() != started:
            return False
        takes_input = False
        for process in ancestry[: pids.index(pane_pid) + 1]:
            terminal, in_foreground = _terminal_of(process.pid)
            # A terminal window or an editor that was started from the pane passes on its variables, not its keyboard.
            is_elsewhere = terminal not in (None, pane_terminal)
            if is_elsewhere or process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                return False
            takes_input |= in_foreground and process.name().lstrip("-") not in _SHELLS
    except (psutil.Error, ProcessLookupError):
        return False
    return takes_input


def _terminal_of(pid: int) -> tuple[str | None, bool]:
    """A process's terminal, and whether it is in the foreground there.

    psutil doesn't know the foreground, and misses terminals that were opened after its first look.
    """
    match (_run("ps", "-o", "tty=", "-o", "stat=", "-p", str(pid)) or "").split():
        case [terminal, state]:
            return None if "?" in terminal else f"/dev/{terminal}", "+" in state
        case _:
            raise ProcessLookupError(pid)


def _run(*command: str) -> str | None:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
