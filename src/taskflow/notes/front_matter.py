"""A note's YAML front matter. Only `tags` is ever rewritten; everything else stays as typed."""

import json
import re
from contextlib import suppress
from typing import NamedTuple, cast

import yaml

from taskflow.model.errors import BrokenFile
from taskflow.text import normalize_text, one_line, printable

_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.{0,20000}?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)


class Parsed(NamedTuple):
    title: str
    tags: list[str]
    body: str


def parse(text: str, name: str) -> Parsed:
    match, fields = _find_front_matter(text, name)
    title, tags = (fields[key][1] if key in fields else None for key in ("title", "tags"))
    words = [*map(_scalar, tags.value)] if isinstance(tags, yaml.SequenceNode) else _scalar(tags).split(",")
    if sum(map(len, words)) > len(text):
        raise _invalid_yaml(name, "aliases repeat its tags")
    try:
        heading, *words = map(_join_surrogates, (_scalar(title), *words))
    except UnicodeError:
        raise _invalid_yaml(name, "an escape gives half of a character") from None
    return Parsed(heading, [*filter(None, map(str.strip, words))], text[match.end() :] if match else text)


def with_tags(text: str, name: str, tags: list[str]) -> str:
    changed = _replace_tags(text, name, tags)
    with suppress(BrokenFile):
        if parse(normalize_text(changed), name) == parse(normalize_text(text), name)._replace(tags=tags):
            return changed
    raise BrokenFile(f"{name}: its front matter is too unusual to be changed safely. Edit the tags in the file.")


def _scalar(node: yaml.Node | None) -> str:
    return node.value if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""


def _join_surrogates(text: str) -> str:
    """JSON writes an emoji as two escapes, which the YAML parser leaves apart."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _invalid_yaml(name: str, cause: str) -> BrokenFile:
    return BrokenFile(f"{name}: its front matter is not valid YAML ({one_line(printable(cause))}). Fix the file.")


def _replace_tags(text: str, name: str, tags: list[str]) -> str:
    line_end = "\r\n" if "\r\n" in text else "\n"
    line = f"tags: {json.dumps(tags, ensure_ascii=False)}"  # JSON is YAML, and needs no rules for quoting.
    match, fields = _find_front_matter(text, name)
    if match is None:
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        return bom + line_end.join(["---", line, "---", text.removeprefix(bom)])
    if "tags" not in fields:
        return text[: match.end(1)] + line + line_end + text[match.end(1) :]
    key, value = fields["tags"]
    last = value.value[-1] if isinstance(value, yaml.SequenceNode) and not value.flow_style else value
    return text[: match.start(1) + key.start_mark.index] + line + text[match.start(1) + last.end_mark.index :]


def _find_front_matter(text: str, name: str) -> tuple[re.Match[str] | None, dict[str, tuple[yaml.Node, yaml.Node]]]:
    if (match := _FRONT_MATTER.match(text)) is None:
        return None, {}
    try:
        # Nodes, not values: nothing is constructed, and each knows its place in the text.
        root = cast(yaml.Node | None, yaml.compose(match[1], yaml.SafeLoader))  # pyright: ignore[reportUnknownMemberType]
    except Exception as error:  # noqa: BLE001 - A bad escape gives ValueError, and deep nesting RecursionError.
        raise _invalid_yaml(name, getattr(error, "problem", None) or "it can't be read") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        return None, {}  # Prose between two horizontal rules.
    pairs: list[tuple[yaml.Node, yaml.Node]] = root.value if root else []
    if not all(isinstance(key, yaml.ScalarNode) for key, _ in pairs):
        raise _invalid_yaml(name, "a key is a list or a mapping")
    return match, {key.value.lower(): (key, value) for key, value in pairs}
