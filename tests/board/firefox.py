"""Debian's Firefox, over WebDriver BiDi. Playwright drives only a build of its own."""

import itertools
import json
import os
import re
import subprocess
import time
from contextlib import contextmanager

from board.harness import PATIENCE_SECONDS
from support.programs import require_program
from websockets.sync.client import connect


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")
        self.wait_for("document.readyState === 'complete'")  # Firefox answers early if the page changes its address.

    def reload(self):
        self._send("browsingContext.reload", context=self._tab, wait="complete")

    def go_back(self):
        self._send("browsingContext.traverseHistory", context=self._tab, delta=-1)

    def wait_for(self, expression):
        """Its value, once that is truthy. It may fail until then, as it does while a page loads."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        options = {"expression": f"JSON.stringify({expression})", "target": {"context": self._tab}}
        while True:
            reply = self._exchange("script.evaluate", awaitPromise=False, **options)
            if value := json.loads(reply.get("result", {}).get("result", {}).get("value", "null")):
                return value
            assert time.monotonic() < deadline, (expression, reply)
            time.sleep(0.05)

    def centre_of(self, selector):
        """Once it takes taps."""
        centre = "(({x, y, width, height}) => [x + width / 2, y + height / 2])(target.getBoundingClientRect())"
        return self.wait_for(
            "(target => (target.scrollIntoView({block: 'nearest'}),"
            f" document.elementFromPoint(...{centre})) === target"
            f" && {centre})(document.querySelector({json.dumps(selector)}))"
        )

    def tap(self, x, y, times=1):
        tap = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._perform("pointer", [{"type": "pointerMove", "x": round(x), "y": round(y)}, *tap * times])

    def type(self, text):
        self._perform("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        self._send(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _send(self, method, **parameters):
        reply = self._exchange(method, **parameters)
        assert reply["type"] == "success", reply
        return reply["result"]

    def _exchange(self, method, **parameters):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": parameters}))
        return json.loads(self._socket.recv(PATIENCE_SECONDS))


@contextmanager
def started(home):
    command = [require_program("firefox-esr"), "--headless", "--profile", home, "--remote-debugging-port", "0"]
    # No name resolves, so Firefox's own services reach nothing.
    preferences = {"network.dns.disabled": True}
    (home / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in preferences.items()))
    environment = {"PATH": os.defpath, "HOME": str(home)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
