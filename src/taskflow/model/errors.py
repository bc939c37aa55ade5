"""Failures that the caller can act on. Each message says what to do next."""


class TaskflowError(Exception):
    """A failure whose message is shown to the agent or person as it is."""


class InvalidInput(TaskflowError):
    pass


class TooLarge(InvalidInput):
    pass


class NotFound(TaskflowError):
    pass


class Refused(TaskflowError):
    """The request is well formed, but the workflow doesn't allow it now."""


class BrokenFile(TaskflowError):
    """A stored file can't be understood. It is left as it is."""


class NewerFormat(BrokenFile):
    pass


# Faults of the input or the machine. Any other exception is a bug.
EXPECTED = (TaskflowError, OSError, UnicodeEncodeError)


def explain(error: BaseException) -> str:
    """Put any failure into words, without a traceback."""
    return "\n".join([_cause(error), *getattr(error, "__notes__", [])])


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
