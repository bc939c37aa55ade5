"""Markdown to HTML. Agents write it, so it is treated as hostile."""

from collections.abc import Sequence
from functools import cache, lru_cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from taskflow.text import normalize_text

# Past this, rendering takes seconds.
_MAX_CHARACTERS = 200_000
_MAX_BLOCK_TOKENS = 100_000


class _TooMuchOutput(Exception):
    pass


class _LimitedTokens(list[Token]):
    """Stops the parser while it works: it pads a table's short rows, so 2 KB of text can make 65,000 cells."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def append(self, token: Token, /) -> None:
        if len(self) >= self._limit:
            raise _TooMuchOutput
        super().append(token)


def render(text: str) -> Markup:
    """Text that is too long, or that would multiply in size, is shown as it was typed."""
    html = _to_html(normalize_text(text)) if len(text) <= _MAX_CHARACTERS else None
    return Markup('<pre class="source">{}</pre>').format(normalize_text(text)) if html is None else html


@lru_cache(maxsize=64)
def _to_html(text: str) -> Markup | None:
    try:
        tokens = _parser().parse(text)
    except (_TooMuchOutput, RecursionError):
        return None
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    top = min((int(token.tag[1]) for token in headings), default=1)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + 3, 6)}"  # Just below the page's own headings.
    html = _parser().renderer.render(tokens, _parser().options, {})
    allowed = nh3.ALLOWED_TAGS - {"img"}
    return Markup(nh3.clean(html, tags=allowed, url_schemes={"http", "https", "mailto"}, url_relative="deny"))


def _limit_blocks(state: StateCore) -> None:
    state.tokens = _LimitedTokens(min(3 * len(state.src) + 100, _MAX_BLOCK_TOKENS))


def _limit_links(state: StateCore) -> None:
    """Each use of a link reference repeats its address and title."""
    values = (value for token in state.tokens for child in token.children or () for value in child.attrs.values())
    if sum(len(str(value)) for value in values) > 10 * len(state.src):
        raise _TooMuchOutput


def _keep_double_underscores(state: StateCore) -> None:
    """In a text about code, `__init__` is a name, and not a word in bold."""
    for children in filter(None, (token.children for token in state.tokens)):
        for opening, word, closing in zip(children, children[1:], children[2:], strict=False):
            is_bold = (opening.type, closing.type, opening.markup) == ("strong_open", "strong_close", "__")
            if is_bold and word.content.isidentifier():
                for mark in (opening, closing):
                    mark.type, mark.content = "text", "__"


def _image_as_link(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Loading an image would tell its host that the page was read, and whatever the address was made to carry."""
    image = tokens[index]
    return f'<a href="{escape(image.attrGet("src"))}">[image: {escape(image.content or "untitled")}]</a>'


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.core.ruler.before("block", "limit_blocks", _limit_blocks)
    parser.core.ruler.push("limit_links", _limit_links)
    parser.core.ruler.push("keep_double_underscores", _keep_double_underscores)
    parser.add_render_rule("image", _image_as_link)
    return parser
