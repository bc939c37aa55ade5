import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.anyio

PIECES = [*"/\\. :~*\0\n\u202e\u0301eEßﬁ／", "..", "_archive", "_notes", "TASK.json", "NUL", "修" * 40, "a/"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=5).map("".join))
async def test_any_text_is_refused_as_an_id_or_names_one_folder_inside_the_store(project, agent, task_id):
    def documents():
        return {path for path in project.root.parent.rglob("INVESTIGATION.md") if path.is_file()}

    before = documents()
    failed, reply = await agent.attempt("write_investigation", task_id=task_id, content=ascii(task_id))
    made = documents() - before
    if failed:
        assert not made
        assert not reply.startswith(("Unexpected", "File operation")), reply
    else:
        name = unicodedata.normalize("NFC", task_id)
        assert made <= {project.store / name / "INVESTIGATION.md"}
        assert (project.store / name).resolve().relative_to(project.store).as_posix() == name
        assert await agent.call("read_investigation", task_id=unicodedata.normalize("NFD", task_id)) == ascii(task_id)
