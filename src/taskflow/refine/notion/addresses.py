"""Notion ids, as people paste them."""

import re
import uuid

_ID = r"([0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12})"
# A page that is open beside its database is in `p`. Other parts of the query, such as the view, are not it.
_FORMS = (rf"^{_ID}$", rf"^[^#]*/[^#]*[?&]p={_ID}", rf"^[^?#]*\.[^?#]*/[^?#]*?{_ID}/?(?:[?#]|$)")


def notion_id(text: str) -> str | None:
    """The id with dashes, from one with or without them, or from an address."""
    text = text.strip().lower()
    matches = (re.match(form, text) for form in _FORMS if len(text) <= 500)
    return next((str(uuid.UUID(match[1])) for match in matches if match), None)
