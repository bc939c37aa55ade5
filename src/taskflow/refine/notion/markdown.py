"""What a page's Markdown only points to, so that neither a rewrite nor a copy of the text could bring it back."""

import re

from taskflow.refine.notion.images import is_upload

_CODE = re.compile(r"^[ \t]*(`{3,})[^`\n]*\n.*?^[ \t]*\1[ \t]*$|(?<!\\)`[^`\n]+`", re.MULTILINE | re.DOTALL)
# The address in such a tag is the block's own, not that of the bookmark's or embed's target.
_UNKNOWN_BLOCK = re.compile(r'(?<!\\)<unknown(\s+\w+="[^>\n]*|\s*/)>')
_BLOCK_TAG = re.compile(r"^[ \t]*<([a-z][\w-]*)(?:\s[^<>\n]*)?/?>", re.MULTILINE)
# Any other block, such as meeting notes, a synced block or one that Notion adds later, may hold more than it shows.
_PLAIN_TAG = re.compile(
    r"callout|details|summary|columns?|table|colgroup|col|t[rdh]|table_of_contents|empty-block|span|br|mention-.+"
    r"|audio|video|file|pdf|page|database|unknown"
)
_BLOCK_TYPE = re.compile(r'alt="([\w -]{1,40})"')
_FILE = re.compile(r'!\[(?:\\.|[^\]\\\n]|\](?!\())*\]\(([^)\s]+)|<\w+ [^<>\n]*?src="([^"]+)"')


def irreplaceable_blocks(markdown: str) -> list[str]:
    """Their kinds, such as "bookmark". Notion itself protects child pages and databases."""
    text = _CODE.sub("", markdown)
    types = (_BLOCK_TYPE.search(attributes) for attributes in _UNKNOWN_BLOCK.findall(text))
    kinds = [match[1].replace("_", " ") if match else "unknown block" for match in types]
    kinds += (re.sub("[-_]", " ", tag) for tag in _BLOCK_TAG.findall(text) if not _PLAIN_TAG.fullmatch(tag))
    if any(is_upload(image or other) for image, other in _FILE.findall(text)):
        kinds.append("uploaded file")
    return list(dict.fromkeys(kinds))
