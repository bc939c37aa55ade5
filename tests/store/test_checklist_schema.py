"""Reading a checklist skips the validator for plain files. That shortcut must never disagree with the schema."""

import json
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from taskflow.model import checklist
from taskflow.model.errors import BrokenFile

SCHEMA = json.loads(files("taskflow.model").joinpath("checklist.schema.json").read_bytes())

values = st.sampled_from([None, True, 0, 1.5, "", "x", "done", [], ["done"], {}])
keys = st.sampled_from([*SCHEMA["items"]["properties"], "Label", "owner", ""])
sound = st.fixed_dictionaries(
    {"label": st.text(max_size=3), "status": st.sampled_from(SCHEMA["items"]["properties"]["status"]["enum"])},
    optional={"notes": st.none() | st.text(max_size=3)},
)
altered = st.builds(lambda item, key, value: item | {key: value}, sound, keys, values)
lacking = st.builds(lambda item, gone: {key: item[key] for key in item if key != gone}, sound, keys)


@settings(max_examples=500)
@given(st.lists(sound | altered | lacking | values, max_size=2) | values)
def test_a_file_is_accepted_exactly_when_the_schema_accepts_it(data):
    if Draft202012Validator(SCHEMA).is_valid(data):
        assert checklist.parse(json.dumps(data), "CHECKLIST.json") == data
    else:
        with pytest.raises(BrokenFile):
            checklist.parse(json.dumps(data), "CHECKLIST.json")
