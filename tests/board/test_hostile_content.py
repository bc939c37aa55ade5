from urllib.parse import quote

import pytest
from playwright.async_api import expect
from support.servers import posix_only

pytestmark = pytest.mark.anyio

TAG = "\"'><img src=x onerror=window.attacked=1 class=planted>{{7*7}}"
MARKDOWN = """<script>window.attacked = 1</script> <style>body { display: none }</style>

<iframe src="URL"></iframe> <form action="URL" id="toast"><button class="planted">Go</button></form>

[script](javascript:window.attacked=1) [mixed](JaVa&#x53;cript:window.attacked=1) <javascript:window.attacked=1>
[data](data:text/html,x) [own](/actions/review) ![pixel](URL) [fine](URL)

```"><img class=planted src=x>
code
```
"""
ACTIVE = (
    "main :is(script, style, iframe, img, .planted, [onerror], [style], a[href*=':']:not([href^=http], [href^='/']))"
)


async def test_hostile_text_does_nothing_on_any_page(agent, board, page):
    markdown = MARKDOWN.replace("URL", f"{board.url}/bait") + "wide" * 100
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    project_id = (await agent.data("create_project", name=TAG))["id"]
    fields = {"description": markdown, "tags": [TAG], "links": ["javascript:window.attacked=1"]}
    await agent.call("create_task", task_id="evil", title=TAG, project_id=project_id, **fields)
    for tool in ("write_investigation", "write_solution_plan"):
        await agent.call(tool, task_id="evil", content=markdown)
    await agent.call("write_checklist", task_id="evil", checklist=[{"label": TAG, "status": "pending", "notes": TAG}])
    await agent.call("claim_checklist_item", task_id="evil", agent=TAG)
    await agent.call("ask_user", task_id="evil", question=TAG, context=markdown, choices=[TAG])
    board.act("add_comment", task_id="evil", comment=markdown)
    await page.set_viewport_size({"width": 360, "height": 740})

    for path in (
        "/",
        f"/?q={quote(TAG)}",
        "/new",
        "/inbox",
        "/log/evil",
        "/history/evil",
        "/review/evil",
        "/tasks/evil",
    ):
        await page.goto(board.url + path)
        assert TAG in await page.locator("main").text_content(), path
        assert await page.locator(ACTIVE).count() == 0, path
        assert await page.evaluate("!window.attacked && document.documentElement.scrollWidth <= 360"), path

    await expect(page.locator("#plan a[href]")).to_have_text(["[image: pixel]", "fine"])
    await page.get_by_role("checkbox").click()
    await expect(page.get_by_role("checkbox")).to_be_checked()
    assert all(url.startswith(board.url) and "bait" not in url for url in requested)


@posix_only
async def test_a_task_with_a_hostile_id_can_be_opened_and_changed(project, page):
    task_id = f"{TAG} #?%2F&/задача"
    project.put(f"{task_id}/INVESTIGATION.md", "Findings.")

    await page.locator(".card").click()
    await page.get_by_label("A new comment").fill("Rename this")
    await page.get_by_role("button", name="Comment").click()

    await expect(page.locator("#comments .prose")).to_contain_text("Rename this")
    await page.get_by_role("link", name="History").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(task_id)
    assert await page.locator(ACTIVE).count() == 0
