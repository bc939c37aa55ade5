"""Small plans in each tool's layout."""

SPEC_KIT = "specs/001-gift-cards"
OPENSPEC = "openspec/changes/add-coupons"
KIRO = ".kiro/specs/wish-list"

FILES = {
    SPEC_KIT: {
        "spec.md": "# Feature Specification: Gift cards\n\n- **FR-001**: A card has a balance.\n",
        "research.md": "# Research\n\nBalances are kept in cents.\n",
        "plan.md": "# Implementation Plan: Gift cards\n\nAdd a table.\n\n- [x] Fits the constitution\n",
        "checklists/requirements.md": "- [x] No open questions\n- [ ] Limits are stated\n",
        "tasks.md": """\
# Tasks: Gift cards

## Phase 1: Setup

- [X] T001 Add the package
- [ ] T002 [P] Add the table
- [ ] T003 [P] Add the settings

## Phase 2: Paying

- [ ] T004 [P] [US1] Charge a card
- [ ] T005 [P] [US1] Show the balance (depends on T001, T004)
- [ ] T006 [US1] Send a receipt

## Notes

- [P] marks steps that touch different files
""",
    },
    OPENSPEC: {
        "proposal.md": "## Why\n\nCustomers ask for coupons.\n",
        "specs/checkout/spec.md": "## ADDED Requirements\n\n### Requirement: One coupon for each order\n",
        "design.md": "## Decisions\n\nCodes ignore letter case.\n",
        "tasks.md": "## 1. Model\n- [x] 1.1 Add it\n- [ ] 1.2 Check its date\n\n## 2. Page\n- [ ] 2.1 Add a field\n",
    },
    KIRO: {
        "requirements.md": "# Requirements Document\n\nA customer can save a product for later.\n",
        "design.md": "# Design Document\n\nOne list for each customer.\n",
        "tasks.md": """\
# Implementation Plan: Wish list

- [ ] 1. Store the list
  - [x] 1.1 Add the table
  - [-] 1.2 Add the queries
    - Put them in `wishes.py`
      - Newest first
    - _Requirements: 2.1, 7.2_

  - [ ]* 1.3 Test the queries

- [ ] 2. Show the list
""",
    },
}


def write(root, folder, files=None):
    """A content of None leaves that file of the usual plan out."""
    for name, content in (FILES.get(folder, {}) | (files or {})).items():
        if content is not None:
            path = root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(root / folder)


def import_steps(project, text, *options):
    """The report on a complete plan with these steps, which becomes the task 'wish-list'."""
    return project.cli("import", write(project.root, KIRO, {"tasks.md": text}), *options)


def statuses(project, task_id="wish-list"):
    return {item["label"]: item["status"] for item in project.json(f"{task_id}/CHECKLIST.json")}


def details(project, task_id="wish-list"):
    return project.json(f"{task_id}/TASK.json").get("item_details", {})


def order(project, task_id="wish-list"):
    """What each item waits for, with every label cut down to its first word."""
    waiting = {label: each["after"] for label, each in details(project, task_id).items() if "after" in each}
    return {label.split()[0]: [other.split()[0] for other in after] for label, after in waiting.items()}


def task_ids(project):
    return sorted(
        path.parent.relative_to(project.store).as_posix() for path in project.store.rglob("TASK.json") if path.is_file()
    )


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
