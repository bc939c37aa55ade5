"""The roles' contract, written out apart from the source."""

_READING = "resume_task read_investigation read_solution_plan read_checklist add_follow_up"
_OWN = {
    "investigator": "write_investigation edit_document search_tasks list_tasks run_checks confirm_document",
    "architect": "write_solution_plan write_checklist edit_document confirm_document search_tasks flag_document",
    "implementer": "flag_document write_checklist claim_checklist_item confirm_document "
    "add_checklist_item set_checklist_item_status remove_checklist_item run_checks",
    "qa-specialist": "add_checklist_item set_checklist_item_status run_checks flag_document complete_task",
}
TOOLS = {role: {*_READING.split(), *own.split()} for role, own in _OWN.items()}
PROMPTS = dict(zip(TOOLS, ["investigate", "plan", "implement", "review"], strict=True))
