"""What the agents of `job.py` write: a bug in a small library, its documents, and its fix."""

TASK = "reversed-range"
SYMPTOM = "reversed empty numeric_range IndexError"
SOURCE = '''class numeric_range:
    """Like range, for any numbers that can be added and compared."""

    def __init__(self, start, stop, step=1):
        if not step:
            raise ValueError("step must not be zero")
        self._start, self._stop, self._step = start, stop, step

    def __len__(self):
        whole, rest = divmod(self._stop - self._start, self._step)
        return max(int(whole) + bool(rest), 0)

    def __getitem__(self, index):
        if not -len(self) <= index < len(self):
            raise IndexError("numeric_range index out of range")
        return self._start + index % len(self) * self._step

    def __iter__(self):
        return (self[index] for index in range(len(self)))

    def __reversed__(self):
        return iter(numeric_range(self[-1], self._start - self._step, -self._step))
'''
_BEFORE_THE_BUG = SOURCE.rpartition("        return iter(")[0]
FIRST_FIX = f'''{_BEFORE_THE_BUG}        """The same values, last first."""
        if not len(self):
            return iter(())
        last = self[-1]
        return iter(numeric_range(last, self._start - self._step, -self._step))
'''
SECOND_FIX = f'''{_BEFORE_THE_BUG}        """The same values, last first.

        They are found by index, since stepping back from the last one rounds differently.
        """
        return self._values(reversed(range(len(self))))

    def _values(self, indexes):
        for index in indexes:
            yield self._start + index * self._step
'''


def test_file(name: str, actual: str, expected: str) -> str:
    return (
        "import unittest\n\nfrom ranges import numeric_range\n\n\nclass RangeTest(unittest.TestCase):\n"
        f"    def test_{name}(self):\n        self.assertEqual({actual}, {expected})\n"
    )


INVESTIGATION = """# reversed() of an empty numeric_range raises IndexError

## Symptom

`list(reversed(numeric_range(0, 0)))` raises `IndexError: numeric_range index out of range`. The built-in `range`,
which the class says it follows (ranges.py:2), gives `[]`. The reporter met it when paging backwards through a time
window that happened to have no samples.

## Reproduction

    python -c "from ranges import numeric_range as r; print(list(reversed(r(0, 0))))"

Expected `[]`. Got a traceback that ends in `__getitem__`, called from `__reversed__`. Every way of being empty does
the same: `r(5, 1)`, `r(1, 5, -1)` and `r(0.5, 0.5, 0.1)`. A range of one value, `r(0, 1)`, reverses correctly. The
error comes from the call to `reversed()` itself, before anything is iterated.

`tests/test_empty.py` holds the first case, and fails with that error under `python -m unittest discover -s tests`.

## Cause

Seen: `__reversed__` builds a new range that starts at the last value, which it gets as `self[-1]` (ranges.py:22).
`__getitem__` accepts an index only if `-len <= index < len` (ranges.py:14). With a length of 0 no index passes, so
it raises (ranges.py:15). That is right for indexing: `range(0)[-1]` raises too. The fault is that `__reversed__`
assumes a last value.

Forward iteration is not affected, because it only asks for indexes below the length (ranges.py:19).

Inferred: the case was never considered. The method has not changed since the first commit, and the one existing
test covers forward iteration only.

## Ruled out

- A wrong length. If `__len__` were negative for `r(5, 1)`, the bounds test would fail for another reason. It is
  clamped (ranges.py:11), and `len()` gave 0 for all four empty ranges above.
- Python falling back on the sequence protocol. The traceback shows our `__reversed__`, and after deleting that
  method in a scratch copy the error was gone.
- The type of the numbers. `int`, `float`, `Decimal` and `Fraction` all fail alike.

## Constraints

- Indexing an empty range must go on raising `IndexError`, as the built-in does.
- `reversed()` must stay lazy: ranges of 10**12 values are reversed and then sliced with `islice`.
- Values need only support arithmetic and comparison, so the fix can't convert them to `float`.
- A zero step is refused in the constructor (ranges.py:5), so the fix needn't handle it.

## Open questions

None for the user. No other method reads the last value.
"""
PLAN = """# Reverse an empty numeric_range to nothing

## Approach

Make `__reversed__` check the length first, and return an empty iterator when there are no values. Otherwise it goes
on as today. This removes the one assumption that the investigation found, and leaves `__getitem__` alone, whose
error is correct. The result is an iterator in both cases, so callers can't tell the two paths apart.

## Alternatives

- Catch `IndexError` around `self[-1]`. It is as short, but would also hide an error raised by the arithmetic of a
  user's own number type.
- Return `reversed(list(self))`. Simple and exact, but it holds every value in memory, and huge ranges must stay lazy.
- Delete `__reversed__` and rely on the sequence protocol. That works, but computes the length three times for each
  value, and removes a public method that subclasses may call.

## Changes

- `ranges.py`: the guard in `__reversed__`, and a docstring that says what the method promises.
- `tests/test_empty.py`: the investigator's failing test stays as it is.
- `tests/test_directions.py`: new, for a range that is empty because its step points away from its end.

## Risks

Low. A caller that relied on the `IndexError` to detect an empty range would now get no values instead; nothing in
this repository does. The guard costs one more `divmod` for each call, not for each value.

## Out of scope

Slicing, which the class doesn't support, and caching the length.

## Verification

1. `python -m unittest discover -s tests`. Today `test_empty` fails with `IndexError`; afterwards all tests pass.
2. The command in the investigation prints `[]`.
3. `numeric_range(0, 0)[-1]` still raises `IndexError`.
4. `next(reversed(numeric_range(0, 10**12)))` returns at once.
"""
REJECTION = "Say what must hold for ranges that aren't empty too: the same values as forwards, also for floats."
REVISION = {
    "old_text": "returns at once.",
    "new_text": "returns at once.\n5. For ranges that aren't empty, `list(reversed(r)) == list(r)[::-1]`, with whole "
    "and with float steps.\n   If stepping backwards can't give that, find the values by index.",
}
STEPS = {
    "reversed() gives the forward values, last first, also for an empty range": (
        "In ranges.py, return an empty iterator from __reversed__ when the length is 0, and add a docstring. Keep it "
        "lazy, and leave __getitem__ alone."
    ),
    "A range whose step points away from its end is tested": (
        "Add tests/test_directions.py, which reverses numeric_range(1, 5, -1) and expects no values."
    ),
}
EVIDENCE = (
    "ranges.py: guard and docstring in __reversed__. python -m unittest discover -s tests: 2 tests, OK.",
    "Added tests/test_directions.py. python -m unittest discover -s tests: 3 tests, OK.",
)
DEFECT = (
    "Verification 5 fails. With r = numeric_range(0.0, 1.0, 0.1), expected list(reversed(r)) == list(r)[::-1], but "
    "values differ in the last digit, since stepping back from the last one rounds differently."
)
REPAIR = (
    "ranges.py: __reversed__ finds values by index. Added tests/test_floats.py with QA's case. "
    "python -m unittest discover -s tests: 4 tests, OK."
)
SUMMARY = (
    "reversed() finds values by index, so an empty range gives none and floats match the forward values. Ran the "
    "reproduction, the plan's five checks, and Decimal and Fraction ranges."
)
