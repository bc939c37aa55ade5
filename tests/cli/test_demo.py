def test_the_demo_catches_a_weakened_test_proves_the_fix_and_leaves_nothing_behind(project):
    output = project.cli("demo")

    moments = ("Cannot write", "Recorded as the failure", "Cannot complete", "(tests_weakened)", "Verdict: proved")
    positions = [output.index(moment) for moment in moments]
    assert positions == sorted(positions)
    assert list(project.root.iterdir()) == []


def test_the_demo_says_that_it_needs_git(project, tmp_path):
    assert "The demo needs git" in project.cli("demo", status=1, env={"PATH": str(tmp_path)})
