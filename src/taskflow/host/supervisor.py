"""A program that runs a shell command, and kills all that it started once it ends or once our stdin closes.

Stdin is a pipe from taskflow, so it also closes when taskflow is killed outright.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def main(command: str) -> None:
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children instead of init's, so a daemon stays in the tree.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    elif sys.platform == "win32":
        _enter_job()
    # The command may signal its whole group, which we lead. Unlike SIG_IGN, a handler isn't inherited.
    for name in {"SIGTERM", "SIGINT", "SIGHUP", "SIGTTIN", "SIGTTOU"} & set(signal.Signals.__members__):
        signal.signal(signal.Signals[name], lambda _number, _frame: None)
    shell = subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL)
    threading.Thread(target=_kill_when_stdin_closes, daemon=True).start()
    status = _wait(shell)
    if sys.platform != "linux" or _has_children():  # There, any process that is left has become our child.
        _kill_tree()
    os._exit(status if status >= 0 or sys.platform == "win32" else 128 - status)  # As a shell reports a signal.


if sys.platform == "win32":

    def _enter_job() -> None:
        """Windows adopts no orphans, but ends every process of a job when its last handle closes, as at our exit."""
        import win32api
        import win32job

        job, kind = win32job.CreateJobObject(None, ""), win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(job, kind, limits)
        win32job.AssignProcessToJobObject(job, win32api.GetCurrentProcess())
        job.Detach()  # Or Python would close the handle now.


def _wait(shell: subprocess.Popen[bytes]) -> int:
    if sys.platform == "win32":
        return shell.wait()
    while True:
        # Adopted orphans must be reaped too, or they would seem alive to a command that waits for their end.
        pid, status = os.wait()
        if pid == shell.pid:
            return os.waitstatus_to_exitcode(status)


def _has_children() -> bool:
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return True
    return False


def _kill_when_stdin_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    _kill_tree()


def _kill_tree() -> None:
    import psutil  # Most runs leave nothing behind, and a proof makes many.

    def tree() -> set[psutil.Process]:
        found = set(psutil.Process().children(recursive=True))
        if sys.platform != "win32":
            # Where orphans can't be adopted, most of them are still in our process group.
            for pid in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if pid not in (0, os.getpid()) and os.getpgid(pid) == os.getpid():
                        found.add(psutil.Process(pid))
        return found

    killed: set[psutil.Process] = set()
    while remaining := tree() - killed:  # A process may fork between being listed and being killed.
        for process in remaining:
            with suppress(psutil.Error):
                process.kill()
        killed |= remaining


if __name__ == "__main__":
    main(sys.argv[1])
