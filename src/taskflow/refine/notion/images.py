"""A page's images. Only those that Notion hosts are fetched, and never with the token."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import httpx

from taskflow.model.errors import NotFound
from taskflow.refine.notion.api import BASE_URL, TIMEOUT_SECONDS, Api, Json
from taskflow.refine.source import IMAGE_BYTES, MOST_IMAGES, Attachments

_HOSTS = (".amazonaws.com", ".notion.so", ".notion.com", ".notion-static.com", ".notionusercontent.com")
_MOST_LISTINGS = 10


def attachments_of(api: Api, page: Json) -> Attachments:
    attachments, downloads = Attachments(), 0
    attached = [file for value in page["properties"].values() if value["type"] == "files" for file in value["files"]]
    with httpx.Client(timeout=TIMEOUT_SECONDS) as anonymous:
        for image in (*_images_in_body(api, page["id"]), *attached):
            address: str = image.get(image["type"], {}).get("url", "")
            wanted = image["type"] == "file" and downloads < MOST_IMAGES
            downloads += wanted
            attachments.add(address, _download(anonymous, address) if wanted else None)
    return attachments


def _images_in_body(api: Api, page_id: str) -> Iterator[Json]:
    """Also inside columns, toggles and the like, but not in other pages."""
    to_visit, listings = [page_id], 0
    while to_visit and listings < _MOST_LISTINGS:
        with suppress(NotFound):  # A synced block's original may not be shared.
            for listing in islice(api.paginate("GET", f"blocks/{to_visit.pop(0)}/children"), _MOST_LISTINGS - listings):
                listings += 1
                blocks: list[Json] = listing["results"]
                yield from (block["image"] for block in blocks if block.get("type") == "image")
                to_visit += (block["id"] for block in blocks if block.get("has_children") and not _is_page(block))


def _is_page(block: Json) -> bool:
    return block["type"] in ("child_page", "child_database")


def _download(client: httpx.Client, address: str) -> bytes | None:
    content, deadline = bytearray(), time.monotonic() + TIMEOUT_SECONDS
    with suppress(httpx.HTTPError, httpx.InvalidURL):
        if _is_hosted_by_notion(httpx.URL(address)):
            with client.stream("GET", address, headers={"Accept-Encoding": "identity"}) as response:
                for chunk in response.raise_for_status().iter_raw():
                    content += chunk
                    if len(content) > IMAGE_BYTES or time.monotonic() > deadline:
                        return None
            return bytes(content)
    return None


def is_upload(address: str) -> bool:
    """Whether Notion hosts the file, in which case the address expires."""
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address)
        # Anyone can host files at Amazon. Notion's addresses there are signed.
        return _is_hosted_by_notion(url) and (bool(url.query) or not url.host.endswith(".amazonaws.com"))
    return False


def _is_hosted_by_notion(address: httpx.URL) -> bool:
    if stand_in := os.environ.get(BASE_URL):
        return address.netloc == httpx.URL(stand_in).netloc
    return address.scheme == "https" and address.host.endswith(_HOSTS)
