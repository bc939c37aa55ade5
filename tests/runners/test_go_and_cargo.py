import json
import re

from support.programs import require_program

TABLE = """package calc
import "testing"
func TestTable(t *testing.T) {
    for _, name := range []string{"good row", "panics", "bad"} {
        t.Run(name, func(t *testing.T) {
            if name == "panics" { var rows []int; _ = rows[len(name)] }
            if name == "bad" { t.Error("got 1, want 2") }
        })
    }
}
func TestLater(t *testing.T) {}
"""
PASSING = (
    'package calc\nimport "testing"\nfunc TestAdds(t *testing.T) { t.Log("chatter") }\nfunc TestB(t *testing.T) {}\n'
)


def test_go_names_rows_and_goes_on_after_a_panic(sample):
    command = sample.use("go", {"calc_test.go": TABLE})

    stopped, run = sample.run(command), sample.run(command, keep_going=True)

    assert (list(stopped.statuses.values()), stopped.collected.is_complete) == (["passed", "failed"], False)
    assert {test.id: (test.name, test.status, test.failure) for test in run.collected.tests} == {
        "calc_test.go::TestTable/good_row": ("TestTable", "passed", ""),
        "calc_test.go::TestTable/panics": (
            "TestTable",
            "failed",
            "panic: runtime error: index out of range [6] with length 0",
        ),
        "calc_test.go::TestTable/bad": ("TestTable", "failed", "calc_test.go:7: got 1, want 2"),
        "calc_test.go::TestLater": ("TestLater", "passed", ""),
    }
    assert run.collected.is_complete


def test_a_panic_does_not_fail_the_go_tests_that_ran_beside_it(sample):
    source = """package calc
import ("testing"; "time")
func TestPanics(t *testing.T) { t.Parallel(); panic("no") }
func TestSlow(t *testing.T) { t.Parallel(); time.Sleep(200 * time.Millisecond) }
"""
    run = sample.run(sample.use("go", {"calc_test.go": source}), keep_going=True)

    assert {test.name: (test.status, test.failure) for test in run.collected.tests} == {
        "TestPanics": ("failed", "panic: no"),
        "TestSlow": ("passed", ""),
    }


def test_a_go_panic_is_not_credited_to_the_test_that_spoke_last(sample):
    source = """package calc
import ("testing"; "time")
type slow struct{}
func (slow) Error() string { time.Sleep(100 * time.Millisecond); return "no" }
func TestPanics(t *testing.T) { t.Parallel(); panic(slow{}) }
func TestTalks(t *testing.T) { t.Parallel(); for i := 0; i < 100; i++ { t.Log(i); time.Sleep(5 * time.Millisecond) } }
"""
    run = sample.run(sample.use("go", {"calc_test.go": source}) + " -parallel 2", keep_going=True)

    assert {test.name: (test.status, test.failure) for test in run.collected.tests} == {
        "TestPanics": ("failed", "panic: no"),
        "TestTalks": ("passed", ""),
    }


def test_go_prints_what_it_would_have_printed(sample):
    failing = TABLE.replace('"panics", ', "")
    sample.use("go", {"a/a_test.go": PASSING, "b/b_test.go": failing, "c/c.go": "package c\n", "Makefile": ""})

    def without_times(text):
        # With -json, packages come in the order in which they finish.
        return sorted(re.sub(r"[\d.]+s\b|\(cached\)", "", text).splitlines())

    for command in ["go test $(go list ./...)", "go test -v ./a ./b", "go test -C a -cover"]:
        run, (status, output) = sample.run(command), sample.run_plain(command)
        assert (run.status, without_times(run.output)) == (status, without_times(output))
        assert run.statuses["a/a_test.go::TestAdds"] == "passed"
        assert run.collected.is_complete


def test_go_keeps_its_json_and_its_own_choice_of_tests(sample):
    require_program("make")
    sample.use("go", {"calc_test.go": PASSING, "Makefile": "test:\n\t@go test -json -run Adds .\n"})

    run = sample.run("make -s test", selection={"calc_test.go": []})

    assert run.statuses == {"calc_test.go::TestAdds": "passed"}
    assert json.loads(run.output.splitlines()[-1])["Action"] == "pass"


def test_go_test_as_an_argument_of_another_program_is_left_alone(sample):
    sample.use("go")

    assert sample.run("echo run /bin/go test 'a; /bin/go test'").output == "run /bin/go test a; /bin/go test\n"


LIBRARY = """mod ops;
/// ```
/// assert_eq!(calc::two(), 2);
/// ```
/// ```
/// assert_eq!(calc::two(), 3);
/// ```
pub fn two() -> i32 { 2 }
"""
OPS = """#[cfg(test)]
mod tests {
    #[test] fn adds() { println!("test fake ... ok") }
    #[test] fn adds_more() { println!("test fake ... ok"); panic!("no") }
    #[test] #[should_panic] fn refuses() { panic!() }
}
"""


def test_cargo_names_unit_and_doc_tests_across_a_workspace_even_when_quiet(sample):
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["calc", "cli"]\nresolver = "2"\n',
        "calc/Cargo.toml": package.format("calc"),
        "calc/src/lib.rs": LIBRARY,
        "calc/src/ops.rs": OPS,
        "cli/Cargo.toml": package.format("cli"),
        "cli/src/main.rs": "fn main() {}\n#[test] fn starts() {}\n",
    }
    command = f"{sample.use('cargo', files)} -q"

    run = sample.run(command, keep_going=True)

    assert {test.id: (test.file, test.name, test.status) for test in run.collected.tests} == {
        "calc/src/lib.rs::ops::tests::adds": ("calc/src/ops.rs", "adds", "passed"),
        "calc/src/lib.rs::ops::tests::adds_more": ("calc/src/ops.rs", "adds_more", "failed"),
        "calc/src/lib.rs::ops::tests::refuses": ("calc/src/ops.rs", "refuses", "passed"),
        "cli/src/main.rs::starts": ("cli/src/main.rs", "starts", "passed"),
        "calc/src/lib.rs - two": ("calc/src/lib.rs", "", "passed"),
        "calc/src/lib.rs - two #2": ("calc/src/lib.rs", "", "failed"),
    }
    assert "left: 2\n right: 3" in run.by_id["calc/src/lib.rs - two #2"].failure
    assert run.collected.is_complete
    selection = {"calc/src/ops.rs": ["adds"], "calc/src/lib.rs": [""], "cli/src/main.rs": []}
    assert set(sample.run(f"{command} -p calc", selection=selection, keep_going=True).statuses) == {
        "calc/src/lib.rs::ops::tests::adds",
        "calc/src/lib.rs - two",
        "calc/src/lib.rs - two #2",
    }
    assert set(sample.run(f"{command} --bins", selection=selection).statuses) == {"cli/src/main.rs::starts"}


def test_a_library_that_cannot_be_built_leaves_the_selected_tests_not_loaded(sample):
    command = sample.use("cargo", {"src/lib.rs": "pub fn two() -> i32 { nope }\n", "tests/a.rs": "#[test] fn a() {}\n"})

    run = sample.run(command, selection={"tests/a.rs": ["a"]})

    assert run.statuses == {"tests/a.rs": "not_loaded"}
    assert run.by_id["tests/a.rs"].failure.startswith("error[E0425]: cannot find value `nope`")
    assert sample.run(command).statuses == {"src/lib.rs": "not_loaded"}
