"""What sort of failure a test had, by its message."""

import re

from taskflow.proof.languages.syntax import words_in
from taskflow.proof.results import TestResult

_ERROR_TYPE = re.compile(r"\b(?!Assertion)\w+(?:Error|Exception)\b(?=:|$)|^panic:|not implemented", re.MULTILINE)
_TIMEOUT = re.compile(r"Failed: Timeout|Exceeded timeout of|[Tt]est timed out|Timeout of \d+ms exceeded|TestTimedOut")
_MISSING_NAME = re.compile(
    # Python
    r"name '(\w+)' is not defined|cannot import name '(\w+)'|No module named '([\w.]+)'|fixture '(\w+)' not found"
    r"|module '.+' has no attribute '(\w+)'|unexpected keyword argument '(\w+)'"
    # JavaScript
    r"|(\w+) is not defined|Cannot find module '(.+?)'|(\w+)\)? is not a (?:function|constructor)"
    # Ruby, PHP, Perl, Java and the shell
    r"|undefined (?:local variable or )?(?:method|function) [`']?([\w:]+)|uninitialized constant ([\w:]+)"
    r"|Undefined subroutine &([\w:]+)|NoSuch(?:Method|Field)\w+: (.+)|(\w+): command not found"
    r"|(?:sh| \d+): (\w+): not found"
)


def error_type(test: TestResult) -> str:
    """Empty for an assertion that didn't hold."""
    found = _ERROR_TYPE.search(test.failure)
    return found[0] if found else ""


def is_crash(test: TestResult) -> bool:
    return bool(error_type(test)) and "AssertionError" not in test.failure


def is_timeout(test: TestResult) -> bool:
    return bool(_TIMEOUT.search(test.failure))


def is_unset_variable(test: TestResult) -> bool:
    return bool(re.search(r"UnboundLocalError|ReferenceError|cannot access free variable", test.failure))


def missing_names(test: TestResult) -> set[str]:
    return words_in(" ".join(name for found in _MISSING_NAME.findall(test.failure) for name in found))
