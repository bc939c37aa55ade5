"""The standard streams, as both commands set them up."""

import io
import sys

from taskflow.text import printable


def set_up() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe gets a legacy code page, which lacks most characters.
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
    if sys.stderr is sys.__stderr__ and sys.stderr is not None:
        sys.stderr = _PrintableStream(sys.stderr.buffer, sys.stderr.encoding, "replace", line_buffering=True)


class _PrintableStream(io.TextIOWrapper):
    """Warnings, usage errors and tracebacks come from many places, and any of them may quote a cloned file."""

    def write(self, text: str, /) -> int:
        super().write(printable(text))
        return len(text)
