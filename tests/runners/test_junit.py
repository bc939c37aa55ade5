import pytest

from taskflow.model.config import Check
from taskflow.proof.results import Status
from taskflow.proof.results import TestResult as Result

REPORT = """<testsuite name="shop.CartTest">
  <testcase classname="shop.CartTest" name="adds()"/>
  <testcase classname="shop.CartTest$Empty" name="totals(int)[2]">
    <failure type="org.opentest4j.AssertionFailedError" message="expected: 2 but was: 3">stack</failure>
  </testcase>
  <testcase classname="shop.CartTest" name="waits"><skipped/></testcase>
</testsuite>"""


@pytest.mark.parametrize("junit", ["out/report.xml", "out", "**/rep*.xml"])
def test_a_report_is_found_by_file_folder_or_glob(sample, junit):
    sample.write({"app/made": REPORT, "app/out/other.xml": "<coverage/>", "app/tests/shop/CartTest.php": ""})

    run = sample.run(Check("cp made out/report.xml", cwd="app", junit=junit))

    file = "app/tests/shop/CartTest.php"
    failure = "org.opentest4j.AssertionFailedError: expected: 2 but was: 3"
    assert run.collected.tests == [
        Result("shop.CartTest::adds()", file, "adds", Status.PASSED),
        Result("shop.CartTest$Empty::totals(int)[2]", file, "totals", Status.FAILED, failure),
        Result("shop.CartTest::waits", file, "waits", Status.SKIPPED),
    ]
    assert not run.collected.has_stale_report


@pytest.mark.parametrize(
    ("build_file", "place"), [("pom.xml", "target/surefire-reports"), ("settings.gradle", "build/test-results/test")]
)
def test_the_reports_of_maven_and_gradle_modules_are_found_unasked(sample, build_file, place):
    file = "modules/cart/src/test/java/shop/CartTest.java"
    sample.write({build_file: "", file: "", "made": REPORT})

    run = sample.run(f"mkdir -p modules/cart/{place} && cp made modules/cart/{place}/TEST-shop.CartTest.xml")

    assert [test.file for test in run.collected.tests] == [file] * 3


def test_a_report_of_an_earlier_run_never_counts(sample):
    sample.write({"report.xml": REPORT})

    collected = sample.run(Check("true", junit="report.xml")).collected

    assert (collected.tests, collected.has_stale_report) == ([], True)


def test_a_copy_loses_its_old_reports_and_nothing_else(sample, tmp_path):
    sample.write({"report.xml": REPORT, "data.xml": "<data/>"})

    sample.run(Check("true", junit="."), original=tmp_path / "original")

    assert [path.name for path in sample.root.iterdir()] == ["data.xml"]


def test_a_report_that_is_cut_short_names_no_tests(sample):
    sample.write({"made": REPORT[:100]})

    assert sample.run(Check("cp made report.xml", junit="report.xml")).collected.tests == []


def test_a_failure_is_short_and_has_no_stack(sample):
    text = f"Boom in {sample.root}/a.rb\n\tat a.B.c(B.java:3)\n" + f"{'é' * 300}\n" * 9
    sample.write({"made": f'<testsuite><testcase name="a"><error>{text}</error></testcase></testsuite>'})

    [test] = sample.run(Check("cp made report.xml", junit="report.xml")).collected.tests

    assert test.failure.startswith("Boom in a.rb\né")
    assert len(test.failure.encode()) <= 500
