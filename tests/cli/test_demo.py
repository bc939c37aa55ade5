def test_the_demo_catches_an_idle_test_proves_the_fix_and_leaves_nothing_behind(project):
    output = project.cli("demo")

    moments = ("Cannot write", "passes without the change", "Verdict: proved", "Lists differ: ['a'] != ['a', 'b']")
    positions = [output.index(moment) for moment in moments]
    assert positions == sorted(positions)
    assert list(project.root.iterdir()) == []


def test_the_demo_says_that_it_needs_git(project, tmp_path):
    assert "The demo needs git" in project.cli("demo", status=1, env={"PATH": str(tmp_path)})
