"""Markdown to HTML. Agents write it, so it is treated as hostile."""

from collections.abc import Sequence
from functools import cache, lru_cache

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from taskflow.model.text import normalize_text

# Past this, rendering takes seconds.
_RENDERED_CHARACTERS = 200_000


def render(text: str) -> Markup:
    if len(text) > _RENDERED_CHARACTERS:
        return Markup('<pre class="source">{}</pre>').format(normalize_text(text))
    return _rendered(normalize_text(text))


@lru_cache(maxsize=64)
def _rendered(text: str) -> Markup:
    tokens = _parser().parse(text)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    top = min((int(token.tag[1]) for token in headings), default=1)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + 3, 6)}"  # Just below the page's own headings.
    html = _parser().renderer.render(tokens, _parser().options, {})
    allowed = nh3.ALLOWED_TAGS - {"img"}
    return Markup(nh3.clean(html, tags=allowed, url_schemes={"http", "https", "mailto"}, url_relative="deny"))


def _image_as_link(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Loading an image would tell its host that the page was read, and whatever the address was made to carry."""
    image = tokens[index]
    return f'<a href="{escape(image.attrGet("src"))}">[image: {escape(image.content or "untitled")}]</a>'


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.add_render_rule("image", _image_as_link)
    return parser
