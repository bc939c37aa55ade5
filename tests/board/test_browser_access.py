"""The token stays with the board's own port, in real browsers."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from board import firefox
from board.harness import running
from playwright.async_api import expect
from support.programs import require_program
from support.project import Project

pytestmark = pytest.mark.anyio


@contextmanager
def neighbour():
    """A development server on another port. Yields its address, and the headers of each request that it gets."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(dict(self.headers) | {"X-Path": self.path})
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<title>Neighbour</title>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.fixture(params=["chromium", "firefox"])
def visit(request, tmp_path_factory, chromium_tab):
    """Goes to an address, and returns the value of an expression there."""

    async def in_chromium(address, expression):
        await chromium_tab.goto(address)
        return await chromium_tab.evaluate(expression)

    async def in_firefox(address, expression):
        driver.goto(address)
        return driver.wait_for(expression)

    if request.param == "chromium":
        yield in_chromium
    else:
        with firefox.started(tmp_path_factory.mktemp("firefox")) as driver:
            yield in_firefox


@pytest.fixture
async def chromium_tab(browser):
    async with await browser.new_context(ignore_https_errors=True) as context:
        yield await context.new_page()


async def test_another_port_gets_nothing_while_links_bookmarks_restarts_and_two_boards_work(project, tmp_path, visit):
    other = Project(tmp_path / "other")
    with running(other, env={"TASKFLOW_BOARD_TOKEN": "another"}) as second, neighbour() as (address, received):
        with running(project) as first:
            assert "needs its link" in await visit(first.url, "document.title")
            for board, name in ((first, "shop"), (second, "other")):
                assert await visit(board.link, "[document.title, location.search]") == [f"Board · {name}", ""]

            kept = await visit(f"{address}/inbox", "[document.cookie, localStorage.length, sessionStorage.length]")

            assert kept == ["", 0, 0]
            assert received
            for headers in received:
                assert "Cookie" not in headers
                for board in (first, second):
                    assert board.token not in str(headers)
                    with board.client(headers=headers | {"Host": "127.0.0.1"}) as replay:
                        assert replay.post("/actions/set_theme", json={"theme": "dark"}).status_code == 401

        with running(project, port=first.port) as restarted:
            assert await visit(f"{first.url}/?token=wrong", "document.title") == "Board · shop"
            for board, name in ((first, "shop"), (second, "other")):
                assert await visit(f"{board.url}/inbox", "document.title") == f"Inbox · {name}"
            assert restarted.sync()["tasks"] == []


async def test_a_page_does_not_act_on_another_project_that_has_taken_its_port(project, agent, tmp_path, chromium_tab):
    other, page = Project(tmp_path / "other"), chromium_tab
    await agent.call("ask_user", question="Go on?")
    async with other.connect("inbox") as others_agent:
        await others_agent.call("ask_user", question="Go on?")
    with running(project) as board:
        await page.goto(f"{board.url}/inbox?token={board.token}")
        await page.get_by_label("Your answer").fill("Yes")

    with running(other, port=board.port) as usurper:
        await expect(page.locator("#refused")).to_contain_text("Another project's board")
        await page.get_by_role("button", name="Send").click()
        await expect(page.locator("#toast")).to_contain_text("Another project's board")
        assert usurper.sync()["messages"][0]["status"] == "pending"
        await expect(page).to_have_title("(1) Inbox · shop")

    with running(project, port=board.port):
        await expect(page.locator("#refused")).to_be_hidden()
        await page.get_by_role("button", name="Send").click()
        await expect(page.get_by_role("article")).to_have_count(0)
    assert (await agent.data("check_response", message_id="1"))["response"] == "Yes"


async def test_the_board_is_live_and_takes_changes_behind_a_tls_proxy(agent, board, tmp_path, chromium_tab):
    page, certificate, key = chromium_tab, tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([require_program("openssl"), *request], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)

    async def pipe(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(65_536):
                writer.write(chunk)
        writer.transport.abort()

    async def forward(from_browser, to_browser):
        from_board, to_board = await asyncio.open_connection("127.0.0.1", board.port)
        await asyncio.gather(pipe(from_browser, to_board), pipe(from_board, to_browser))

    async with await asyncio.start_server(forward, "127.0.0.1", 0, ssl=tls) as proxy:
        await page.goto(f"https://127.0.0.1:{proxy.sockets[0].getsockname()[1]}/inbox?token={board.token}")
        await agent.call("ask_user", question="Go on?", choices=["Yes"])
        await page.get_by_role("button", name="Yes").click()
        await expect(page.get_by_role("article")).to_have_count(0)
        await page.context.close()

    assert (await agent.data("check_response", message_id="1"))["response"] == "Yes"


async def test_an_anchor_and_back_scroll_as_on_any_page(agent, board, page):
    await agent.call("write_investigation", task_id="login", content="A line.\n\n" * 100)
    await page.goto(f"{board.url}/tasks/login#comments")
    await expect(page.locator("#comments")).to_be_in_viewport()
    await page.locator("#investigation p").nth(50).scroll_into_view_if_needed()

    await page.goto(f"{board.url}/inbox")
    await page.go_back()

    await expect(page.locator("#investigation p").nth(50)).to_be_in_viewport()
    assert await page.evaluate("[document.compatMode, document.documentElement.lang]") == ["CSS1Compat", "en"]
