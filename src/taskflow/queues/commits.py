"""Committing a completion, when the user has asked for that."""

from taskflow.model.errors import TaskflowError
from taskflow.model.shapes import View
from taskflow.queues.folder import Queue, QueueFile
from taskflow.store.repository import Repository
from taskflow.text import one_line, printable


def commit(queue: Queue, title: str) -> View:
    """Only the queue's two files, in whichever repository holds them. Other staged work stays staged."""
    paths = [queue.path(QueueFile.TASKS), queue.path(QueueFile.COMPLETE)]
    repository = Repository.holding(paths[0].parent)
    try:
        if repository is None:
            raise TaskflowError("They are not in a git repository.")
        files = ["--", *map(repository.pathspec, paths)]
        # Not the queues' lock: the user's commit hooks may be slow.
        with queue.workspace.lock("commits"):
            repository.run("add", "--intent-to-add", *files)
            if repository.attempt("diff", "--quiet", "HEAD", *files).returncode:
                message = printable(f"Complete {queue.category}: {one_line(title, 60)}")
                repository.run("commit", "--only", "--message", message, *files)
            else:
                # A parallel completion's commit took ours along. Git read the files twice, so the index may lag.
                repository.run("add", *files)
            return {"commit": repository.run("log", "-1", "--format=%h", *files).strip()}
    except TaskflowError as error:
        return {"warning": f"The item is completed, but the commit failed. Commit the queue files yourself. {error}"}
