import pytest
from proof.harness import PYTEST, Work
from support.programs import require_package_file

pytestmark = pytest.mark.anyio

PAGES = [
    *("/", "/?q=size", "/new", "/inbox", "/time", "/queues/simple"),
    *("/tasks/t", "/tasks/unproved", "/tasks/login", "/review/login", "/history/login", "/log/login"),
    "/history/login?document=description",
]
RUN = "axe.run().then(({violations}) => violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`)))"


@pytest.mark.usefixtures("at_both_widths")
async def test_axe_finds_nothing_on_any_page_in_either_theme(project, agent, board, page):
    axe = require_package_file("axe-core/axe.min.js").read_text(encoding="utf-8")
    work = Work(project, agent, PYTEST)
    work.configure(more='[gates]\nproof = "require"')
    project.commit()
    await work.begin()
    work.fix()
    await work.finish()
    await agent.prepare("unproved", "Do it", status="done")
    await agent.refusal("complete_task", task_id="unproved")
    await agent.prepare("login", "Warm it")
    project.cli("reject", "login", "-m", "Too vague.")
    await agent.call("edit_document", task_id="login", document="plan", old_text="Warm", new_text="Drop")
    await agent.call("ask_user", question="Which cache?", choices=["Redis"])
    await agent.call("start_timer", task_id="login")
    project.put("_queues/tasks/simple.md", "- [ ] Fix a typo\n")
    project.configure('[gates]\napproval = true\n[checks.lint]\nrun = "true"\n')

    found = {}
    for path in PAGES:
        await page.goto(board.url + path)
        await page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        await page.evaluate(axe)
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        for scheme in ("light", "dark"):
            await page.emulate_media(color_scheme=scheme)
            found[path, scheme] = await page.evaluate(RUN)

    assert {place: violations for place, violations in found.items() if violations} == {}
