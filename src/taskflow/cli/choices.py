"""A choice on the command line, spelt as loosely as anywhere else."""

from enum import StrEnum
from typing import Any

import click

from taskflow.model.documents import Document
from taskflow.model.errors import InvalidInput
from taskflow.model.shapes import parse_choice


class EnumChoice(click.Choice[str]):
    def __init__(self, members: type[StrEnum]) -> None:
        super().__init__([member.value for member in members])
        self._members = members

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> StrEnum:
        by_file_name = {document.file.lower(): document for document in Document}
        try:
            return parse_choice(self._members, by_file_name.get(value.lower()) or value, "choice")
        except InvalidInput as error:
            self.fail(str(error), param, ctx)
