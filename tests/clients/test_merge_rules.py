"""The merge driver against a simple model: a merge is clean exactly if no field was changed in two ways."""

import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskflow.clients.merge_driver import merge

FIELDS = {"status": st.sampled_from(["pending", "in-progress", "done"]), "notes": st.sampled_from([None, "a", "b"])}
ITEM = st.fixed_dictionaries(FIELDS)
LABEL = st.sampled_from("ABCDEF")
CLASH = object()


def merged(name, *sides):
    """Whether the merge was clean, and what taking our side of each conflict gives, and taking theirs."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, side) for side in ("base", "ours", "theirs")]
        for path, side in zip(paths, sides, strict=True):
            path.write_bytes((side if isinstance(side, str) else json.dumps(side, indent=2)).encode())
        clean, text = merge(*paths, name), paths[1].read_text(encoding="utf-8")
    assert clean == ("<<<<<<<" not in text)
    conflict = re.compile(r"<{7} ours\n(.*?)={7}\n(.*?)>{7} theirs\n", re.DOTALL)
    return clean, conflict.sub(r"\1", text), conflict.sub(r"\2", text)


def three_way(base, ours, theirs):
    changes = [side for side in (ours, theirs) if side != base]
    return base if not changes else changes[0] if changes[0] == changes[-1] else CLASH


def expected_item(base, ours, theirs):
    if not (ours and theirs):
        return three_way(base, ours, theirs)
    item = {key: three_way(base[key] if base else CLASH, ours[key], theirs[key]) for key in FIELDS}
    return CLASH if CLASH in item.values() else item


def as_list(items):
    return [{"label": label, **item} for label, item in items.items()]


def by_label(text):
    items = json.loads(text)
    assert len({item["label"] for item in items}) == len(items)
    return {item["label"]: {"status": item["status"], "notes": item.get("notes")} for item in items}


def pending(labels):
    return [{"label": label, "status": "pending"} for label in labels]


@st.composite
def branches(draw):
    base = draw(st.dictionaries(LABEL, ITEM, min_size=2))
    edits = st.dictionaries(LABEL, st.none() | ITEM, min_size=1, max_size=3)
    return base, *({label: item for label, item in (base | draw(edits)).items() if item} for _ in range(2))


@settings(max_examples=300)
@given(branches())
def test_no_change_to_a_checklist_is_lost_and_no_clash_is_settled_silently(sides):
    expected = {label: expected_item(*(side.get(label) for side in sides)) for label in "ABCDEF"}

    clean, *resolutions = merged("CHECKLIST.json", *map(as_list, sides))

    assert clean == (CLASH not in expected.values())
    ours, theirs = map(by_label, resolutions)
    for label, item in expected.items():
        assert ours.get(label) != theirs.get(label) if item is CLASH else ours.get(label) == theirs.get(label) == item


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [("CAB", "ABCD", "CDAB"), ("AXBC", "ABYC", "AXBYC"), ("XABC", "BC", "XBC"), ("CAB", "BAC", None)],
)
def test_one_reorder_and_any_insertions_merge_but_two_reorders_clash(ours, theirs, expected):
    clean, text, _ = merged("CHECKLIST.json", pending("ABC"), pending(ours), pending(theirs))

    assert ("".join(by_label(text)) if clean else None) == expected


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ({"tags": ["a", "b"]}, {"tags": ["b"]}, {"tags": ["a", "b", "c"]}, {"tags": ["b", "c"]}),
        ({"title": "a"}, {}, {"title": "a", "due_date": "2026-01-01"}, {"due_date": "2026-01-01"}),
        ({}, {"cited_files": {"a": "1"}}, {"cited_files": {"b": "2"}}, {"cited_files": {"a": "1", "b": "2"}}),
        ({"title": "a"}, {}, {"title": "b"}, None),
        ({}, {"status": "done"}, {"status": "dropped"}, None),
        ({}, {"sprint": 1}, {"sprint": 2}, None),
        ({}, *({"approval": {"plan": plan, "by": "Ann", "at": "now"}} for plan in "12"), None),
        ({}, {"format": 99, "title": "a"}, {"priority": "high"}, None),
    ],
)
def test_the_fields_of_a_task_merge_one_by_one(base, ours, theirs, expected):
    clean, text, _ = merged("TASK.json", base, ours, theirs)

    assert (json.loads(text) if clean else None) == (expected and {"format": 1, **expected})


def test_the_way_in_which_an_editor_saved_a_checklist_is_no_change():
    resaved = "\ufeff" + json.dumps([{"status": "Pending", "label": "A", "notes": ""}], indent=4).replace("\n", "\r\n")

    assert merged("CHECKLIST.json", pending("A"), resaved, pending("B"))[:2] == (
        True,
        json.dumps(pending("B"), indent=2),
    )


def test_a_comment_that_was_edited_and_one_that_was_added_both_survive():
    assert merged("COMMENTS.md", "Frist\n", "First\n", "Frist\n\nSecond\n")[1].split() == ["First", "Frist", "Second"]
