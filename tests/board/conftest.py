import pytest
from board.harness import PATIENCE_SECONDS, running
from playwright.async_api import async_playwright, expect
from support.programs import require_program

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture
def board(project):
    with running(project) as started:
        yield started


@pytest.fixture
async def agent(project):
    async with project.connect("workflow", "tracker", "time", "inbox") as connected:
        yield connected


@pytest.fixture(scope="module")
async def browser(anyio_backend):
    flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    program = require_program("chromium")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=program, args=flags) as started,
    ):
        yield started


@pytest.fixture
def console():
    """Errors in the browser. Any that are left here fail the test."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
async def tab(browser, console):
    async with await browser.new_context() as context:
        page = await context.new_page()
        page.on("console", lambda message: message.type == "error" and console.append(message.text))
        page.on("pageerror", lambda error: console.append(str(error)))
        yield page


@pytest.fixture(params=[(1280, 800), (360, 740)], ids=["desktop", "phone"])
async def at_both_widths(request, tab):
    await tab.set_viewport_size(dict(zip(("width", "height"), request.param, strict=True)))


@pytest.fixture
def dialogs(page):
    """The questions that the page has asked. They are declined until `agree` is set."""
    asked = Dialogs()

    async def respond(dialog):
        asked.append(dialog.message)
        await (dialog.accept() if asked.agree else dialog.dismiss())

    page.on("dialog", respond)
    return asked


class Dialogs(list):
    agree = False


@pytest.fixture
async def page(board, tab):
    """A tab with the board's link opened. It is closed before the board is, which it would report."""
    await tab.goto(board.link)
    yield tab
    await tab.close()
