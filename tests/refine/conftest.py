import json

import pytest
from support.notion import PNG, pieces, plain, serving


@pytest.fixture
def stand_in(monkeypatch):
    """Reachable, but with no token or database set."""
    with serving() as notion:
        monkeypatch.setenv("NOTION_BASE_URL", notion.url)
        monkeypatch.setenv("no_proxy", "*")
        yield notion


@pytest.fixture
def notion(stand_in, monkeypatch):
    for name, value in stand_in.environment.items():
        monkeypatch.setenv(name, value)
    return stand_in


@pytest.fixture
def elsewhere():
    """A server that is not Notion, and should hear nothing."""
    with serving() as other:
        yield other
        assert other.requests == []


@pytest.fixture
async def agent(project, stand_in):
    async with project.connect("workflow", "refine") as connected:
        yield connected


class LocalTasks:
    """What a person sees and does, without going through the tools under test."""

    name = "local"

    def __init__(self, project):
        self._project, self._count = project, 0

    def add(self, *tags, description="Users want a dark theme.", title="Dark mode", status="Ready"):
        self._count += 1
        stored = {"Ready": "not_started", "In Progress": "in_progress"}[status]
        self._save(f"t{self._count}", {"title": title, "description": description, "tags": tags, "status": stored})
        return f"t{self._count}"

    def tags(self, task_id):
        return self._record(task_id).get("tags", [])

    def set_tags(self, task_id, *tags):
        changes = [f"--remove-tag={tag}" for tag in self.tags(task_id) if tag not in tags]
        self._project.cli("edit", task_id, *changes, *(f"--tag={tag}" for tag in tags))

    def description(self, task_id):
        return self._record(task_id).get("description", "")

    def comments(self, task_id):
        name = f"{task_id}/COMMENTS.md"
        return self._project.text(name) if (self._project.store / name).exists() else ""

    def add_image(self, task_id):
        self._project.put(f"{task_id}/mock up.png", PNG)
        self._save(task_id, self._record(task_id) | {"description": "![Mock-up](mock%20up.png)"})

    def everything(self):
        paths = self._project.store.glob("[!.]*/*")
        return {path: path.read_bytes() for path in paths}

    def _record(self, task_id):
        return self._project.json(f"{task_id}/TASK.json")

    def _save(self, task_id, record):
        self._project.put(f"{task_id}/TASK.json", json.dumps(record))


class NotionTasks:
    name = "notion"

    def __init__(self, project, notion):
        self._local, self._notion, self._pages = LocalTasks(project), notion, notion.pages

    def add(self, *tags, description="Users want a dark theme.", title="Dark mode", status="Ready"):
        return self._notion.add_page(title, tags, Description=pieces(description), Status=status).id

    def tags(self, task_id):
        return self._pages[task_id].tags

    def set_tags(self, task_id, *tags):
        self._pages[task_id].values["MCP"] = list(tags)

    def description(self, task_id):
        return plain(self._pages[task_id].values["Description"])

    def comments(self, task_id):
        return "\n".join(self._pages[task_id].comments)

    def add_image(self, task_id):
        self._notion.add_image(task_id, self._notion.host(PNG))

    def everything(self):
        return self._local.everything(), len(self._notion.writes)


@pytest.fixture
def local(project):
    return LocalTasks(project)


@pytest.fixture(params=["local", "notion"])
def tasks(request, project, local):
    """Each source in turn, as the default one."""
    return local if request.param == "local" else NotionTasks(project, request.getfixturevalue("notion"))
