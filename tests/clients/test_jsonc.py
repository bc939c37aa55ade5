"""Editing settings that have comments."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskflow.clients.formats import settings
from taskflow.clients.formats.jsonc import with_json
from taskflow.clients.formats.settings import read_settings
from taskflow.clients.install.changes import edit_settings
from taskflow.model.errors import BrokenFile

NAME = "settings.json"
WORDS = st.sampled_from(["a", "b", "商店", "http://x", "/* no */", '",]', "\\", ""])
VALUES = st.recursive(
    st.none() | st.integers(2, 4) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)
GAPS = st.sampled_from(["", " ", "\n", "\n\t", ' // é, "}\n', "/* ], */", "/*\n*/"])


def edited(folder, text, edit):
    (folder / NAME).write_bytes(text.encode())
    return edit_settings(folder, NAME, edit, comments=True).new


def add(data):
    data["ours"] = {"on": True}


def take_out(data):
    del data["ours"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{\n\t"a": [1,2] // why\n}\n', '{\n\t"a": [1,2], // why\n\t"ours": {\n\t\t"on": true\n\t}\n}\n'),
        ('{\r\n  "a": 1.0,\r\n}', '{\r\n  "a": 1.0,\r\n  "ours": {\r\n    "on": true\r\n  },\r\n}'),
        ('{\n  // "a": 1\n}\n', '{\n  // "a": 1\n  "ours": {\n    "on": true\n  }\n}\n'),
        ('/* é */ { "a": "//" }', '/* é */ { "a": "//", "ours": {"on": true} }'),
    ],
)
def test_a_member_is_added_in_the_files_style_and_taken_out_without_a_trace(tmp_path, before, after):
    assert edited(tmp_path, before, add) == after
    assert edited(tmp_path, after, take_out) == before


def test_a_file_may_hold_only_a_comment(tmp_path):
    assert edited(tmp_path, "// later", add) == '// later\n{\n  "ours": {\n    "on": true\n  }\n}\n'


@pytest.mark.parametrize("line", ["[,]", "[1,,]", "1 /* unclosed", "'single'"])
def test_what_is_not_jsonc_is_refused_with_its_line(tmp_path, line):
    with pytest.raises(BrokenFile, match=r"settings\.json, line 4"):
        edited(tmp_path, f'/* one\ntwo */\n{{\n"a": {line}\n}}', add)


def test_comments_are_refused_where_the_client_refuses_them(tmp_path):
    (tmp_path / NAME).write_text("{} // no")

    with pytest.raises(BrokenFile):
        read_settings(tmp_path, NAME)


@given(OBJECTS, OBJECTS, st.data())
def test_any_change_gives_the_data_and_keeps_every_comment(old, new, data):
    def spell(value):
        if isinstance(value, dict):
            brackets, items = "{}", [f"{spell(key)}:{spell(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            brackets, items = "[]", [*map(spell, value)]
        else:
            return data.draw(GAPS) + json.dumps(value, ensure_ascii=False) + data.draw(GAPS)
        comma = "," if items and data.draw(st.booleans()) else ""
        return brackets[0] + ",".join(items) + comma + data.draw(GAPS) + brackets[1] + data.draw(GAPS)

    before = spell(old)

    after = with_json(before, new, "  ")

    assert json.loads(settings.as_strict_json(after)) == new
    assert sorted(settings.comments_in(after.encode())) == sorted(settings.comments_in(before.encode()))
