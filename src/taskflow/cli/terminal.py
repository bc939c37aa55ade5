"""Printing for people. Agents wrote most of this text, so nothing in it may reach the terminal as a control code."""

import json
import os
import shutil
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from typing import Any

import click

from taskflow.cli import streams
from taskflow.text import printable

_LINE_COLOURS = {"Warning:": "yellow", "Next:": "cyan", "=== ": "blue"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@@": "cyan"}


def say(text: str, *, err: bool = False) -> None:
    _print_lines(text, _LINE_COLOURS, err=err)


def say_diff(text: str) -> None:
    _print_lines(text, _DIFF_COLOURS, err=False)


def say_json(value: object, *, one_line: bool = False) -> None:
    click.echo(json.dumps(value, indent=None if one_line else 2, default=_as_json))


def confirm(question: str) -> bool:
    """Ask the person. Without a terminal the answer is no, since an agent can write to a pipe."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    return click.confirm(question, err=True)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Empty columns are left out. On a terminal, the last one is cut to fit."""
    columns = [n for n in range(len(headings)) if any(row[n] for row in rows)]
    cells = [[" ".join(printable(row[n]).split()) for n in columns] for row in (headings, *rows)]
    widths = [max(_width(row[n]) for row in cells) for n in range(len(columns) - 1)]
    room = max(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths), 20)
    for number, (*leading, last) in enumerate(cells):
        line = "".join(cell + " " * (width - _width(cell) + 2) for cell, width in zip(leading, widths, strict=True))
        line = (line + (_fit(last, room) if sys.stdout.isatty() else last)).rstrip()
        click.echo(click.style(line, bold=True) if number == 0 and _colourful() else line)


def bar(part: float, whole: float, width: int = 10) -> str:
    filled = int(width * part / whole) if whole else 0
    return "█" * filled + "░" * (width - filled)


def _print_lines(text: str, colours: dict[str, str], *, err: bool) -> None:
    for line in printable(text).split("\n"):
        colour = next((colour for start, colour in colours.items() if line.startswith(start)), None)
        click.echo(click.style(line, fg=colour) if colour and _colourful() and not err else line, err=err)


def _colourful() -> bool:
    return not os.environ.get("NO_COLOR")  # Click itself drops colour where the output is no terminal.


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _fit(text: str, room: int) -> str:
    if _width(text) <= room:
        return text
    text = text[:room]
    while _width(text) >= room:
        text = text[:-1]
    return f"{text}…"


def _as_json(value: object) -> object:
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def report(message: str) -> None:
    """Progress, for work that a closed terminal must not cut short."""
    with suppress(OSError):
        say(message, err=True)


class Program(click.Command):
    def main(self, *arguments: Any, **settings: Any) -> Any:
        streams.set_up()
        return super().main(*arguments, **settings)
