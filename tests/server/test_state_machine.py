"""Any sequence of calls, restarts and hand edits ends where a model of a few lines says it should."""

import json
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support.project import Project

FILES = {"investigation": "INVESTIGATION.md", "solution_plan": "SOLUTION_PLAN.md", "checklist": "CHECKLIST.json"}
TEMPLATES = {"investigation": "# Investigation\n\n", "solution_plan": "# Solution Plan\n\n", "checklist": []}
NEEDS = {"solution_plan": "investigation", "checklist": "solution_plan"}

tasks = st.sampled_from(["auth", "auth/登录"])
documents = st.sampled_from(list(FILES))
labels = st.sampled_from(["a", "b", 'é "🎉"'])
statuses = st.sampled_from(["pending", "in-progress", "done"])
texts = st.text(max_size=10)
items = st.fixed_dictionaries({"label": labels, "status": statuses}, optional={"notes": st.none() | texts})
checklists = st.lists(items, unique_by=lambda item: item["label"])


class Workflow(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.resources, self.connection = ExitStack(), ExitStack()
        self.project = Project(Path(self.resources.enter_context(tempfile.TemporaryDirectory())))
        self.portal = self.resources.enter_context(start_blocking_portal())
        self.resources.push(self.connection)
        self.model, self.calls = {}, []
        self.restart()

    def teardown(self):
        self.resources.close()

    def expect(self, words, tool, task, *, refused=False, **arguments):
        failed, text = self.portal.call(partial(self.agent.attempt, tool, task_id=task, **arguments))
        assert (failed, text[: len(words)]) == (refused, words), text
        self.calls.append((tool, task, refused))
        return text

    def write(self, task, document, **argument):
        (content,), tool = argument.values(), f"write_{document}"
        if document in NEEDS and (task, NEEDS[document]) not in self.model:
            words = f"Cannot write {FILES[document]} without {FILES[NEEDS[document]]}"
            self.expect(words, tool, task, refused=True, **argument)
        elif (content is None or (isinstance(content, str) and not content.strip())) and (task, document) in self.model:
            self.expect("Kept", tool, task, **argument)
        else:
            self.expect(f"Wrote .tasks/{task}/{FILES[document]}", tool, task, **argument)
            self.model[task, document] = TEMPLATES[document] if content is None else content

    def change_item(self, tool, task, label, change, **arguments):
        old, adding = self.model.get((task, "checklist")), tool == "add_checklist_item"
        expect = partial(self.expect, tool=tool, task=task, task_label=label, **arguments)
        if old is None:
            expect("CHECKLIST.json not found", refused=True)
        elif adding == any(item["label"] == label for item in old):
            expect("Checklist item already exists" if adding else "Checklist item not found", refused=True)
        else:
            expect("")
            self.model[task, "checklist"] = change(old)

    @initialize(checklist=checklists)
    def start_one_task(self, checklist):
        self.write("auth", "investigation", content=None)
        self.write("auth", "solution_plan", content=None)
        self.write("auth", "checklist", checklist=checklist)

    @rule()
    def restart(self):
        self.connection.close()
        self.agent = self.connection.enter_context(self.portal.wrap_async_context_manager(self.project.connect()))

    @rule(task=tasks, document=st.sampled_from(["investigation", "solution_plan"]), content=st.none() | texts)
    def write_text(self, task, document, content):
        self.write(task, document, content=content)

    @rule(task=tasks, checklist=st.none() | checklists)
    def write_checklist(self, task, checklist):
        old = self.model.get((task, "checklist"), [])
        outdated = {(i["label"], i["notes"]) for i in old if i["status"] != "done" and i.get("notes")}
        self.write(task, "checklist", checklist=checklist)
        if checklist and self.model.get((task, "checklist")) is checklist:
            self.model[task, "checklist"] = [
                i | {"notes": None} if i["status"] == "done" and (i["label"], i.get("notes")) in outdated else i
                for i in checklist
            ]

    @rule(task=tasks, label=labels)
    def add(self, task, label):
        new = {"label": label, "status": "pending", "notes": None}
        self.change_item("add_checklist_item", task, label, lambda old: [*old, new])

    @rule(task=tasks, label=labels)
    def remove(self, task, label):
        self.change_item("remove_checklist_item", task, label, lambda old: [i for i in old if i["label"] != label])

    @rule(task=tasks, label=labels, status=statuses, notes=st.none() | texts)
    def set_status(self, task, label, status, notes):
        fields = {"status": status} | ({} if notes is None else {"notes": notes or None})

        def changed(item):
            has_outdated_notes = item.get("notes") and item["status"] != status == "done"
            return item | ({"notes": None} if has_outdated_notes else {}) | fields

        def update(old):
            return [changed(item) if item["label"] == label else item for item in old]

        self.change_item("set_checklist_item_status", task, label, update, status=status, notes=notes)

    @rule(task=tasks, document=documents)
    def read(self, task, document):
        if (task, document) in self.model:
            self.check(task, document, self.expect("", f"read_{document}", task))
        else:
            self.expect(f"{FILES[document]} not found", f"read_{document}", task, refused=True)

    @rule(task=tasks, checklist=checklists)
    def edit_by_hand(self, task, checklist):
        self.project.put(f"{task}/CHECKLIST.json", json.dumps(checklist))
        self.model[task, "checklist"] = checklist

    @rule(task=tasks, document=documents)
    def delete_by_hand(self, task, document):
        (self.project.store / task / FILES[document]).unlink(missing_ok=True)
        self.model.pop((task, document), None)

    def check(self, task, document, text):
        assert (json.loads(text) if document == "checklist" else text) == self.model[task, document]

    @invariant()
    def the_files_are_those_of_the_model(self):
        stored = {path for path in self.project.store.glob("auth/**/*") if path.name in FILES.values()}
        assert stored == {self.project.store / task / FILES[document] for task, document in self.model}
        for task, document in self.model:
            self.check(task, document, self.project.text(f"{task}/{FILES[document]}"))

    @invariant()
    def the_log_has_every_call(self):
        assert [(entry["tool"], entry["task_id"], "error" in entry) for entry in self.project.log()] == self.calls


TestTheServerAgreesWithTheModel = Workflow.TestCase
TestTheServerAgreesWithTheModel.settings = settings(max_examples=25, stateful_step_count=30)
