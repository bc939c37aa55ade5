def test_the_demo_shows_a_changed_plan_a_resume_and_the_gate_and_leaves_nothing_behind(project):
    output = project.cli("demo")
    for moment in ("CHECKLIST.json is stale", "> resume_task", "+Use splitlines()", "FAILED", "Check 'tests' passed"):
        assert moment in output
    assert list(project.root.iterdir()) == []
