"""Failures that the caller can act on."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

from taskflow.model.steps import Notice, Step


class TaskflowError(Exception):
    """Its message is shown as it is. `step` says what to do next, and `more` holds any further lines."""

    step: Step | None = None
    more: Sequence[Notice] = ()

    def __init__(self, *message: object, step: Step | None = None, more: Sequence[Notice] = ()) -> None:
        super().__init__(*message)
        self.step, self.more = step, more


class InvalidInput(TaskflowError):
    pass


class TooLarge(InvalidInput):
    pass


class NotFound(TaskflowError):
    pass


class Refused(TaskflowError):
    """The request is well formed, but the workflow doesn't allow it now."""


class Deferred(Refused):
    """Refused for now, but kept for later. The message says what was saved."""


class BrokenFile(TaskflowError):
    """A stored file can't be understood. It is left as it is."""


class NewerFormat(BrokenFile):
    pass


# Faults of the input or the machine. Any other exception is a bug.
EXPECTED = (TaskflowError, OSError, UnicodeEncodeError)


@contextmanager
def parsing(name: str) -> Generator[None]:
    """Whatever a parser raises on a file that people edit, it costs that file only."""
    try:
        yield
    except (TaskflowError, OSError):
        raise
    except RecursionError:
        raise BrokenFile(f"{name} is nested too deeply.") from None
    except Exception as error:  # noqa: BLE001
        raise BrokenFile(f"{name} can't be read ({type(error).__name__}: {str(error)[:200]}).") from None


def notices_of(error: BaseException) -> list[Notice]:
    """Any failure as data, without a traceback. The first notice is its cause."""
    step, more = (error.step, error.more) if isinstance(error, TaskflowError) else (None, ())
    return [Notice(_cause(error), step), *more, *map(Notice, getattr(error, "__notes__", []))]


def explain(error: BaseException) -> str:
    """The facts of a failure, without its steps."""
    return "\n".join(notice.text for notice in notices_of(error))


def _cause(error: BaseException) -> str:
    match error:
        case TaskflowError():
            return str(error)
        case OSError(strerror=str(cause)):
            where = f" ({error.filename})" if error.filename else ""
            return f"File operation failed: {cause}{where}. Existing files are whole. Fix the cause and try again."
        case UnicodeEncodeError():
            return "The text is not valid Unicode. Give it as UTF-8, with no half of a surrogate pair."
        case _:
            return f"Unexpected {type(error).__name__}: {error}. This is a bug; please report it."
