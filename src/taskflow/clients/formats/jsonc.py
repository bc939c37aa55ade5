"""Changing the data in a JSONC text, while its comments and the layout of all other values stay as they are."""

import json
import re
from typing import Any, cast

import tree_sitter_json
from tree_sitter import Language, Node, Parser

from taskflow.clients.formats import settings


def with_json(text: str, data: object, indent: str) -> str:
    """`text` must be valid or only comments, with no byte order mark and with LF line ends."""
    if not settings.as_strict_json(text).strip():
        text = text.rstrip() + "\n{}\n"
    parser = Parser(Language(tree_sitter_json.language()))
    # One change at a time, because each moves the positions of all that follows.
    while True:
        tree = parser.parse(settings.as_strict_json(text).encode())
        changed = _Source(text.encode(), indent).first_change(tree.root_node.named_children[0], data)
        if changed is None:
            return text
        text = changed.decode()


class _Source:
    """Each public method returns the whole text after one change."""

    def __init__(self, text: bytes, indent: str) -> None:
        self.text = text
        self.indent = indent

    def first_change(self, node: Node, wanted: Any) -> bytes | None:
        if _value(node) == wanted:
            return None
        if node.type == "object" and isinstance(wanted, dict):
            return self.change_object(node, cast(dict[str, Any], wanted))
        if node.type == "array" and isinstance(wanted, list):
            return self.change_array(node, cast(list[Any], wanted))
        written = self._format(wanted, self._margin(node))
        return self.text[: node.start_byte] + self._comments_inside(node) + written + self.text[node.end_byte :]

    def change_object(self, node: Node, wanted: dict[str, Any]) -> bytes | None:
        missing = dict(wanted)
        for pair in node.named_children:
            key, value = pair.named_children
            if (name := _value(key)) not in wanted:
                return self.remove(pair)
            if changed := self.first_change(value, wanted[name]):
                return changed
            missing.pop(name, None)
        return next((self.append(node, f"{json.dumps(name)}: ", value) for name, value in missing.items()), None)

    def change_array(self, node: Node, wanted: list[Any]) -> bytes | None:
        items = node.named_children
        for item, value in zip(items, wanted, strict=False):
            if _value(item) != value:
                return self.remove(item) if len(items) > len(wanted) else self.first_change(item, value)
        return self.remove(items[-1]) if len(items) > len(wanted) else self.append(node, "", wanted[len(items)])

    def append(self, container: Node, label: str, value: object) -> bytes:
        last = container.named_children[-1] if container.named_children else None
        closing = container.end_byte - 1
        head = self.text[:closing].rstrip()
        tail = self.text[len(head) :]
        if last and container.start_point.row == container.end_point.row:
            item = f" {label}{json.dumps(value, ensure_ascii=False)}".encode()
        else:
            outer = self._margin(container)
            is_on_own_line = last and last.start_point.row > container.start_point.row
            margin = self._margin(last) if last and is_on_own_line else outer + self.indent.encode()
            item = b"\n" + margin + label.encode() + self._format(value, margin)
            if b"\n" not in self.text[len(head) : closing]:
                tail = b"\n" + outer + self.text[closing:]
        if last is None:
            return head + item + tail
        if self._comma_after(last):
            return head + item + b"," + tail
        return head[: last.end_byte] + b"," + head[last.end_byte :] + item + tail

    def remove(self, item: Node) -> bytes:
        head, tail = self.text[: item.start_byte], self.text[item.end_byte :]
        if comma := self._comma_after(item):
            tail = self.text[item.end_byte : comma] + self.text[comma + 1 :]
        elif (previous := item.prev_named_sibling) and (comma := self._comma_after(previous)):
            head = head[:comma] + head[comma + 1 :]
        head += self._comments_inside(item)
        before = head.rstrip(b" \t")
        if not before.endswith(b"\n"):
            return before + tail
        rest = tail.lstrip(b" \t")
        return before + rest[1:] if rest.startswith(b"\n") else head + rest

    def _comments_inside(self, node: Node) -> bytes:
        """They outlast the node, since they are the person's, such as another server that is switched off."""
        comments = settings.comments_in(self.text[node.start_byte : node.end_byte])
        return b"".join(comment + b"\n" + self._margin(node) for comment in comments)

    def _comma_after(self, item: Node) -> int | None:
        found = re.compile(rb"\s*,").match(settings.blank_comments(self.text), item.end_byte)
        return found.end() - 1 if found else None

    def _margin(self, node: Node) -> bytes:
        """The indentation of the line on which the node starts."""
        line = self.text[: node.start_byte].rpartition(b"\n")[2]
        return line.removesuffix(line.lstrip())

    def _format(self, value: object, margin: bytes) -> bytes:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).encode().replace(b"\n", b"\n" + margin)


def _value(node: Node) -> Any:
    return json.loads(node.text or b"")
