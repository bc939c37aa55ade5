import pytest

from taskflow.model.test_output import tally


@pytest.mark.parametrize(
    ("output", "total", "skipped"),
    [
        ("FAILED t.py::test_3_passed\n== 1 failed, 450 passed, 2 skipped, 1 xfailed in 3.27s ==", 454, 3),
        ("Ran 5 tests in 0.001s\n\nFAILED (failures=1, skipped=2)", 5, 2),
        ("Ran 1 test in 0.001s\n\nOK", 1, 0),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 2 passed, 3 total\nTime:        0.3 s", 3, 1),
        (" Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)", 4, 1),
        ("# tests 3\n# pass 1\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0", 3, 1),
    ],
)
def test_the_closing_counts_of_a_runner_are_read(output, total, skipped):
    assert tally(output) == {"total": total, "skipped": skipped}


def test_other_output_has_no_counts():
    assert tally("ok  \texample.com/app\t0.002s") is None
