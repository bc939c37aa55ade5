import re

import pytest

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("title", "pattern"),
    [
        ("  Fix the user's LOGIN (again)! ", "fix-the-users-login-again"),
        ("Cafe\u0301 öffnen", "café-öffnen"),
        ("Починить вход", "починить-вход"),
        ("修复登录", "修复登录"),
        ("लॉगिन ठीक करें", "लॉगिन-ठीक-करें"),
        ("../../etc/passwd", "etc-passwd"),
        ("_archive", "archive"),
        ("word " * 100, "(word-){7}word"),
        ("𠀀" * 300, "𠀀{40}"),
        ("❤️ 🎉", "untitled-[0-9a-f]{4}"),
        ("CON", "con-[0-9a-f]{4}"),
    ],
    ids=lambda text: text[:12],
)
async def test_the_default_id_is_a_readable_slug_in_any_script(agent, title, pattern):
    task_id = (await agent.data("create_task", title=title))["id"]
    assert re.fullmatch(pattern, task_id)
    await agent.plan(task_id)


async def test_a_repeated_title_gets_a_random_ending_and_never_a_counter(agent):
    await agent.call("create_task", title="Other", task_id="Fix")
    batch = await agent.data("bulk_create_tasks", tasks=[{"title": "Fix"}] * 3)
    names = {task["id"] for task in batch["tasks"]}
    assert len(names) == 3
    assert all(re.fullmatch("fix-[0-9a-f]{4}", name) for name in names)


async def test_a_slug_leaves_its_name_to_a_later_task_that_asks_for_it(agent):
    batch = await agent.data("bulk_create_tasks", tasks=[{"title": "Fix"}, {"title": "Other", "task_id": "fix"}])
    assert [task["id"] == "fix" for task in batch["tasks"]] == [False, True]
