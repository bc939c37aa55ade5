"""Committing a completion, when the user has asked for that."""

from taskflow.host.processes import git
from taskflow.model.errors import TaskflowError
from taskflow.model.shapes import View
from taskflow.model.text import clip_bytes, one_line, printable
from taskflow.queues.folder import Queue, QueueFile


def commit(queue: Queue, title: str) -> View:
    """Only the queue's two files, in whichever repository holds them. Other staged work stays staged."""
    paths = [queue.path(QueueFile.TASKS), queue.path(QueueFile.COMPLETE)]
    # Not --literal-pathspecs, which the user's hooks would inherit.
    pathspecs = [f":(literal){path}" for path in paths]

    def run(command: str, *options: str) -> str:
        done = git(paths[0].parent, command, *options, "--", *pathspecs)
        if done.returncode:
            raise TaskflowError(clip_bytes(printable(done.stderr or done.stdout).strip(), 1_000))
        return done.stdout

    try:
        # Not the queues' lock: the user's commit hooks may be slow.
        with queue.workspace.lock("commits"):
            run("add", "--intent-to-add")
            if run("status", "--porcelain"):  # A parallel completion's commit may have taken ours along.
                run("commit", "--only", "--message", printable(f"Complete {queue.category}: {one_line(title, 60)}"))
            return {"commit": run("log", "-1", "--format=%h").strip()}
    except TaskflowError as error:
        return {"warning": f"The item is completed, but the commit failed. Commit the queue files yourself. {error}"}
