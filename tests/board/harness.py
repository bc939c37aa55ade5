"""A real `taskflow board`, on a free port of this machine."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
from support.project import TASKFLOW

PATIENCE_SECONDS = 30


class Board:
    def __init__(self, announcement):
        self.link = announcement.split()[-1]
        self.url, self.token = self.link.split("/?token=")
        self.port = urlsplit(self.url).port
        self.http = self.client(headers={"Authorization": f"Bearer {self.token}"})

    def client(self, **options):
        # There is no TLS here, and loading the certificates would take longer than most tests.
        return httpx2.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False, verify=False, **options)

    def text(self, path, status=200):
        response = self.http.get(path)
        assert response.status_code == status, response.text
        return response.text

    def sync(self):
        return json.loads(self.text("/sync"))

    def act(self, action, **form):
        return self.http.post(f"/actions/{action}", content=json.dumps(form)).raise_for_status().json()

    @contextmanager
    def events(self):
        with self.http.stream("GET", "/events") as response:
            assert response.headers["content-type"].startswith("text/event-stream")
            yield Events(response.iter_lines())


class Events:
    def __init__(self, lines):
        self._lines = lines
        assert next(lines) == ": connected"

    def wait_for(self, entity, action, **payload):
        """Skips other events."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        for line in self._lines:
            assert time.monotonic() < deadline, f"No {entity} was {action} with {payload}"
            if line.startswith("data: "):
                event = json.loads(line.removeprefix("data: "))
                assert event.keys() == {"entity", "action", "payload"}
                if (event["entity"], event["action"]) == (entity, action) and payload.items() <= event[
                    "payload"
                ].items():
                    return event["payload"]
        raise AssertionError("The stream ended")


@contextmanager
def running(project, *arguments, port=0, env=None, browse=False, warning=None):
    command = [TASKFLOW, "board", "--port", str(port), *arguments, *([] if browse else ["--no-open"])]
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as errors,
        subprocess.Popen(
            command, cwd=project.root, env=os.environ | (env or {}), stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            board = Board(process.stdout.readline())
            board.process = process
            with board.http:
                yield board
        finally:
            process.kill()
            errors.seek(0)
            complaints = errors.read()
            assert warning in complaints if warning else not complaints, complaints


async def centre_of(locator):
    """Once it takes taps."""
    await locator.click(trial=True)
    box = await locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
