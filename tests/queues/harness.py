"""The category `simple`, as a person and an agent meet it."""

import re


class Queue:
    def __init__(self, folder):
        self.folder = folder

    def put(self, text, name="tasks/simple.md"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    @property
    def text(self):
        return (self.folder / "tasks/simple.md").read_bytes().decode()

    @property
    def archive(self):
        return re.sub(r"\d{4}-\d\d-\d\d", "DATE", (self.folder / "complete/simple.md").read_bytes().decode())


async def take(agent):
    return (await agent.data("next_queue_item", category="simple"))["text"]


async def take_all(agent):
    taken = []
    while text := await take(agent):
        taken.append(text)
    return taken


async def complete(agent, text, **notes):
    return await agent.data("complete_queue_item", category="simple", text=text, **notes)
