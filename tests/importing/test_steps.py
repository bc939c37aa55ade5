"""What becomes of each checkbox, and of the order."""

import re

import pytest
from importing import plans
from importing.plans import FILES, KIRO, SPEC_KIT, import_steps


def test_nested_steps_keep_their_state_and_detail_and_come_before_their_parent(project):
    report = import_steps(project, FILES[KIRO]["tasks.md"])

    assert plans.statuses(project) == {
        "1. Store the list": "pending",
        "1.1 Add the table": "done",
        "1.2 Add the queries": "in-progress",
        "1.3 Test the queries (optional)": "pending",
        "2. Show the list": "pending",
    }
    detail = plans.details(project)["1.2 Add the queries"]["detail"]
    assert detail == "- Put them in `wishes.py`\n  - Newest first\n- _Requirements: 2.1, 7.2_"
    assert plans.order(project) == {"1.": ["1.2"], "1.3": ["1.2"], "2.": ["1."]}
    assert re.search(r"Started.*: line 5\n.*Optional.*: line 10\n", report)


def test_numbers_nest_steps_that_are_not_indented(project):
    import_steps(project, "- [ ] 1. Store\n- [ ] 1.1 Table\n- [ ] 1.2 Queries\n- [ ] 2. Show\n")

    assert plans.order(project) == {"1.": ["1.2"], "1.2": ["1.1"], "2.": ["1."]}


def test_phases_parallel_marks_and_dependencies_become_the_order(project):
    import_steps(project, FILES[SPEC_KIT]["tasks.md"])

    assert plans.order(project) == {
        "T004": ["T002", "T003"],
        "T005": ["T001", "T002", "T003", "T004"],
        "T006": ["T004", "T005"],
    }
    assert plans.details(project)["T004 [US1] Charge a card"]["detail"] == "Part of: Phase 2: Paying"


def test_steps_without_numbers_are_ordered_only_by_phases(project):
    import_steps(project, "## Phase 1\n### Server\n- [ ] A\n### Page\n- [ ] B\n## Phase 2\n- [ ] C\n- [ ] D\n")

    assert plans.order(project) == {"C": ["A", "B"], "D": ["A", "B"]}


HEADINGS = """\
# Tasks

Read the spec first.

## Phase 1

### T001: Add the cart [P]

It lives in the session.

#### Acceptance

- [ ] It starts empty
- [ ] It survives a reload

---

### **T002** [P] Add prices

- [x] In cents
- [ ] With VAT

### T003: Check out

Take the payment.

### T004: Name the shop

- [x] It has a name
"""


def test_a_task_that_is_a_heading_is_one_item_with_its_text_and_boxes_as_detail(project):
    report = import_steps(project, HEADINGS)

    assert plans.statuses(project) == {
        "T001: Add the cart": "pending",
        "T002 Add prices": "in-progress",
        "T003: Check out": "pending",
        "T004: Name the shop": "done",
    }
    assert plans.order(project) == {"T003:": ["T001:", "T002"]}
    assert plans.details(project)["T001: Add the cart"]["detail"] == (
        "It lives in the session.\n\n#### Acceptance\n\n- [ ] It starts empty\n- [ ] It survives a reload\n"
        "Part of: Phase 1"
    )
    assert "5 checkboxes, 4 items" in report
    assert "0 left out, as well as 1 line of text outside the steps" in report
    assert "Text outside the steps: line 3" in report


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("### Task 1: Cart\n- [ ] **Step 1: Test**\n- [ ] **Step 2: Code**\n", ["Task 1: Cart"]),
        ("### [ ] Cart\nWhy.\n### [x] Prices\n", ["Cart", "Prices"]),
        ("## T010: Cart\n- [ ] T011 Table\n- [ ] It is quick\n", ["T010: Cart", "T011 Table"]),
        ("- [ ] T001 Cart\n## Details\n### T001: The cart\nWhy.\n", ["T001 Cart"]),
        ("# Task 3: Shop\n## T5 encoder\n- [ ] A\n- [ ] B\n", ["A", "B"]),
    ],
)
def test_other_headings_give_each_piece_of_work_one_item(project, text, labels):
    assert "outside the steps" not in import_steps(project, text)
    assert list(plans.statuses(project)) == labels


def test_a_section_on_dependencies_holds_parallel_steps_back(project):
    steps = "".join(f"- [ ] T00{n} [P] Step\n" for n in range(1, 7))
    section = "- T001 blocks T002\n- T004 depends on T002-T003. T005 does not depend on T001\n- T001 → T005 → T006\n"

    import_steps(project, f"{steps}\n## Dependencies\n\n{section}")

    assert plans.order(project) == {"T002": ["T001"], "T004": ["T002", "T003"], "T005": ["T001"], "T006": ["T005"]}


def test_a_ticked_step_does_not_let_later_ones_pass_an_open_one(project):
    report = import_steps(project, "- [ ] 1. A\n- [x] 2. B\n- [x] 3. C\n  - [ ] 3.1 D\n- [ ] 4. E\n")

    assert plans.order(project) == {"3.1": ["1."], "4.": ["3.1"]}
    assert "Still open, under a ticked step: line 4" in report


@pytest.mark.parametrize(
    ("words", "after"),
    [
        ("(depends on T001–T003)", ["T001", "T002", "T003"]),
        ("(Depends on: T1 and T3)", ["T001", "T003"]),
        ("(after T002)", ["T002"]),
        ("*Dep:* T-02.", ["T002"]),
        ("\n  - _Depends: T002, T003_", ["T002", "T003"]),
        ("after 3 attempts, which depends on 2 settings", None),
    ],
)
def test_a_dependency_is_read_as_people_write_it(project, words, after):
    report = import_steps(
        project, "".join(f"- [ ] T00{n} [P] Step\n" for n in (1, 2, 3)) + f"- [ ] T004 [P] Last {words}"
    )

    assert plans.order(project).get("T004") == after
    assert "Warning" not in report


def test_an_order_that_cannot_hold_is_reported_and_the_rest_is_kept(project):
    report = import_steps(
        project,
        "- [ ] T001 [P] A (depends on T002)\n- [ ] T002 [P] B (depends on T001)\n- [ ] T003 C (depends on T099)\n",
    )

    assert "The stated order has a cycle, so T001 doesn't wait for T002." in report
    assert "T003 depends on T099, but no step has that number." in report
    assert plans.order(project) == {"T002": ["T001"], "T003": ["T001", "T002"]}


def test_a_dependency_on_a_later_step_wins_over_the_position(project):
    report = import_steps(project, "- [ ] T001 A (depends on T002)\n- [ ] T002 B\n- [ ] T003 C\n")

    assert "T002 doesn't wait for T001" in report
    assert plans.order(project)["T001"] == ["T002"]


def test_two_wide_phases_stay_in_order_without_a_link_for_every_pair(project):
    phases = (f"## Phase {p}\n" + "".join(f"- [ ] T{p}{n:02} [P] Step\n" for n in range(30)) for p in (1, 2))

    report = import_steps(project, "".join(phases))

    assert plans.order(project) == {"T200": [f"T1{n:02}" for n in range(30)]} | {
        f"T2{n:02}": ["T200"] for n in range(1, 30)
    }
    assert "T200 waits for those, and the others wait for T200" in report


def test_repeated_and_long_steps_are_all_carried_over(project):
    long = "Rename " + "every column and " * 100 + "the table"

    report = import_steps(
        project, f"- [ ] Run it\n- [x] run it\n- [ ] {long}\n- [ ] {long}!\n- [ ] Big\n  {'x' * 30_000}\n"
    )

    labels = list(plans.statuses(project))
    assert labels[:2] == ["Run it", "run it (2)"]
    assert [plans.details(project)[label]["detail"] for label in labels[2:4]] == [long, f"{long}!"]
    assert "Numbered, since their text is repeated: lines 2, 4" in report
    assert "Shortened, with the whole text in the detail: lines 3, 4" in report
    assert "Detail cut at 20,000 characters: line 5" in report
    project.cli("check")


def test_a_checkbox_that_is_no_step_is_named_with_its_line(project):
    text = "- [?] Unsure\n```\n- [ ] Example\n```\n> [x] A quote\n| [ ] | Cell |\n- [ ]\n- [WIP] Word\n- [a link](x)\n"

    report = import_steps(project, text)

    assert "6 checkboxes, 1 item (1 pending), 5 left out" in report
    assert "Pending, since their mark is unknown: line 1" in report
    assert re.findall(r"Left out \(.*\), line (\d)", report) == ["3", "5", "6", "7", "8"]


def test_numbered_steps_that_lack_a_checkbox_or_come_twice_are_named(project):
    report = import_steps(project, "- T001 Read\n- [P] T002 Write\n- [ ] T002 An example\n\nNotes:\n- T002 is quick\n")

    assert "These have no checkbox, so they were not imported: T001." in report
    assert "an earlier step has the same number: line 3" in report


def test_optional_steps_can_be_left_out(project):
    text = "- [ ] 1. A\n- [ ]* 2. B\n  - [ ] 2.1 C\n- [x]* 3. D\n- [ ] 4. E (Optional)\n- [ ] 5. F\n"

    report = import_steps(project, text, "--skip-optional")

    assert list(plans.statuses(project)) == ["1. A", "3. D (optional)", "5. F"]
    assert plans.order(project) == {"5.": ["1."]}
    assert "6 checkboxes, 3 items (2 pending, 1 done), 3 left out" in report


SAVED_AS = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "a title on top": lambda text: f"Our plan\n========\n\n{text}",
    "tabs": lambda text: re.sub(r"(?m)^(  )+", lambda indent: "\t" * (len(indent[0]) // 2), text),
    "stars": lambda text: text.replace("- [", "* ["),
    "pluses": lambda text: text.replace("- [", "+ ["),
    "numbered bullets": lambda text: text.replace("- [", "1. ["),
}


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_checklist(project, saved):
    text = FILES[KIRO]["tasks.md"].replace("      - Newest first\n", "") + "- [ ] Tidy up\n- [ ] Release\n"
    import_steps(project, text)
    files = {"Requirements.md": "Why", "DESIGN.MD": "How", "Tasks.md": saved(text)}

    project.cli("import", plans.write(project.root, ".kiro/specs/saved", files))

    assert plans.statuses(project, "saved") == plans.statuses(project)
    assert plans.details(project, "saved") == plans.details(project)
    assert project.text("saved/SOLUTION_PLAN.md") == "How"


def test_control_characters_stay_out_of_the_title(project):
    import_steps(project, "# Steps: Wish\x07 list\x00\n\n- [ ] A\n")

    title = project.json("wish-list/TASK.json")["title"]
    assert title.startswith("Wish")
    assert title.isprintable()


def test_escape_sequences_in_a_plan_do_not_reach_the_terminal(project):
    files = {"tasks.md": "- [ ] \x1b]0;title\x07A\n> [ ] \x1b]0;title\x07B\n", "design.md": "How", "\x1b]x.md": ""}

    report = project.cli("import", plans.write(project.root, "plans/\x1b]odd", files))

    assert "Left out" in report
    assert "\x1b" not in report + project.cli("show", "odd")
