"""What each changed file is, and the trees that a proof runs: the head, with some of the change taken back."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache, cached_property

from taskflow.model import file_kinds
from taskflow.model.file_kinds import FileKinds
from taskflow.proof import runner_setup
from taskflow.proof.languages import rewriting, test_code
from taskflow.proof.languages.stubbing import File
from taskflow.proof.languages.syntax import language_of, words_in
from taskflow.proof.languages.test_code import TestCode
from taskflow.proof.results import Selection, TestResult
from taskflow.proof.snapshots import Blob, Difference, Differences, Snapshots

_FILE_MODE = "100644"
_LARGEST_PARSED_BYTES = 2_000_000
_MOST_SEARCHES = 30
# A Python doctest with its output, or a block of code in Rust's documentation.
_EXAMPLES = re.compile(
    r">>> .*(?:\n(?![ \t\r]*(?:$|\"{3}|'{3})).*)*|//[/!] ```.*(?:\n\s*//[/!](?! ```).*)+", re.MULTILINE
)
_FIXTURES = re.compile(r"(^|/)[\w-]*(fixture|golden|snapshot|expected|test)[\w-]*/", re.IGNORECASE)


class Trees:
    def __init__(
        self, snapshots: Snapshots, base: str, head: str, kinds: FileKinds, test_files: Collection[str] = ()
    ) -> None:
        """`test_files` are known to hold nothing but tests, whatever their names."""
        self.snapshots, self.head, self.kinds, self._test_files = snapshots, head, kinds, test_files
        self.changed = snapshots.compare(base, head)
        self._blobs: dict[tuple[str, str], Blob | None] = {}

    def is_test(self, path: str) -> bool:
        return self.kinds.is_test(path) or path in self._test_files

    @cached_property
    def setup(self) -> Differences:
        """The changed files that decide which tests run, and how."""
        files = (path for path in self.changed if self.kinds.is_setup(path))
        return self._only(path for path in files if runner_setup.changes_runner(path, *self.texts(path)))

    @cached_property
    def tests(self) -> Differences:
        """With their helpers, their data and the runner's set-up."""
        tests = {*filter(self.is_test, self.changed), *self.setup}
        others = [path for path in self.changed if path not in tests and _is_behaviour(path)]
        data = (path for path in others if not (file_kinds.is_code(path) or self.kinds.is_setup(path)))
        has_code = any(map(file_kinds.is_code, others))
        doubtful = [path for path in data if _FIXTURES.search(path) or (has_code and not self.changed[path].old)]
        return self._only({*tests, *self._named_only_by_tests(doubtful[:_MOST_SEARCHES])})

    @cached_property
    def parsed(self) -> Differences:
        """The changed source files in a language that we can read. They may hold tests too."""
        code = (path for path in self.changed if language_of(path) and not file_kinds.is_agent_settings(path))
        files = self._only(path for path in code if path not in self.tests)
        sizes = self.snapshots.sizes(_blobs(files)) if files else {}
        readable = {
            path: pair
            for path, pair in files.items()
            if all(sizes[blob] <= _LARGEST_PARSED_BYTES and (not blob or blob.mode.startswith("100")) for blob in pair)
        }
        self.snapshots.contents(_blobs(readable))  # One git command for all.
        return readable

    @cached_property
    def code(self) -> Differences:
        """The source files in which more has changed than comments, layout and tests."""
        return self._only(path for path in self.parsed if not rewriting.is_same_code(path, *self.contents(path)))

    @cached_property
    def data(self) -> Differences:
        """All other source: templates, data, and code in other languages."""
        others = (path for path in self.changed if path not in self.tests and path not in self.parsed)
        return self._only(filter(_is_behaviour, others))

    @property
    def source(self) -> Differences:
        return self.code | self.data

    @cached_property
    def files(self) -> list[File]:
        return rewriting.files_of(self._versions(self._only(p for p in self.code if not file_kinds.is_build_output(p))))

    @cached_property
    def new_names(self) -> set[str]:
        return rewriting.new_names(self._versions(self.code))

    @cached_property
    def removed_names(self) -> set[str]:
        return rewriting.new_names(self._versions(self.code, reverse=True))

    @cached_property
    def new_definitions(self) -> set[str]:
        return rewriting.new_definitions(self._versions(self.code))

    @cached_property
    def removed_definitions(self) -> set[str]:
        return rewriting.new_definitions(self._versions(self.code, reverse=True))

    @cached_property
    def extracted_names(self) -> set[str]:
        return {name for path in self.code for name in rewriting.extracted_names(path, *self.contents(path))}

    @cached_property
    def new_words(self) -> set[str]:
        """The words that the changed source has only in the head. Unlike `new_names`, this needs no parser."""
        paths = [path for path in self.source if file_kinds.is_code(path)]
        texts = self.snapshots.texts(_blobs(self._only(paths)))
        old, new = (
            words_in(" ".join(f"{path} {texts[blob]}" for path in paths if (blob := self.changed[path][side])))
            for side in (0, 1)
        )
        return new - old

    @cached_property
    def with_tests(self) -> list[str]:
        """The changed files in which tests may be defined."""
        files = [path for path in self.tests if language_of(path)]
        self.snapshots.contents(_blobs(self._only(files)))
        inline = (path for path in self.parsed if re.search(rb">>> |#\[[\w:]*test|```", b"".join(self.contents(path))))
        return [*files, *inline]

    @cached_property
    def written(self) -> dict[str, dict[str, TestCode]]:
        """By file and name, the head's new and changed tests."""
        return {path: test_code.changed_tests(path, *self.contents(path)) for path in self.with_tests}

    @cached_property
    def replaced(self) -> dict[str, dict[str, TestCode]]:
        """The base's tests that were changed or removed."""
        return {path: test_code.changed_tests(path, *self.contents(path)[::-1]) for path in self.with_tests}

    @cached_property
    def new_or_changed_selection(self) -> Selection:
        """Where a table, a fixture or a doctest has changed, that is the whole file."""
        found: dict[str, Collection[str]] = {}
        for path in (path for path in self.with_tests if self.changed[path].new):
            old, new = (test_code.surroundings(path, content) for content in self.contents(path))
            if self.changed[path].old and (new != old if path in self.tests else self.has_other_examples(path)):
                found[path] = ()
            elif self.written[path] or not self.changed[path].old:
                found[path] = self.written[path].keys() if self.changed[path].old else ()
        return found

    @property
    def added_test_lines(self) -> set[str]:
        texts = (self.texts(path) for path in self.with_tests if path in self.tests)
        return {line for old, new in texts for line in {*new.splitlines()} - {*old.splitlines()}}

    def has_other_examples(self, path: str) -> bool:
        """Whether the doctests of a source file have changed."""
        old, new = map(_EXAMPLES.findall, self.texts(path))
        return old != new

    def contents(self, path: str) -> tuple[bytes, bytes]:
        """A changed file: in the base, and in the head."""
        found, (old, new) = self.snapshots.contents(self.changed[path]), self.changed[path]
        return found[old], found[new]

    def texts(self, path: str) -> tuple[str, str]:
        old, new = self.contents(path)
        return old.decode(errors="replace"), new.decode(errors="replace")

    def content_at(self, tree: str, path: str) -> bytes:
        if tree == self.head and path in self.changed:
            return self.contents(path)[1]
        if (tree, path) not in self._blobs:
            self._blobs[tree, path] = self.snapshots.blobs_at(tree, [path])[path] if path else None
        return self.snapshots.contents([blob := self._blobs[tree, path]])[blob]

    def code_of(self, test: TestResult, tree: str) -> TestCode:
        """Empty if it can't be found."""
        return test_code.tests_in(test.file, self.content_at(tree, test.file)).get(test.name, TestCode())

    @cached_property
    def base(self) -> str:
        return self.head_with({path: old for path, (old, _) in self.changed.items()})

    @cached_property
    def before(self) -> str:
        """The base's source with the head's tests. New names and new data files exist, and hold nothing."""
        used = self._words_of_tests(self.new_names)
        return self.head_with(
            self._old_data(), rewriting.with_new_names(self._versions(self.code), self.new_names & used, used)
        )

    @cached_property
    def unadapted(self) -> str | None:
        """The base's source as it is, with the head's tests. None if `before` still has all of its behaviour."""
        if not rewriting.retyped_functions(self.files):
            return None
        code = {
            path: rewriting.with_tests_of(path, *self.contents(path)) if old else None
            for path, (old, _) in self.code.items()
        }
        return self.head_with(self._old_data(), code)

    @cached_property
    def emptied(self) -> str:
        """In place of `before`, if that can't be built: the head's code, with its changed functions doing nothing."""
        code = {path: rewriting.emptied(path, *self.contents(path)) for path, (_, new) in self.code.items() if new}
        return self.head_with(self._old_data(), code)

    @cached_property
    def tripwired(self) -> str | None:
        """The head's code, failing wherever a changed part of it runs. None if some part can't be made to."""
        code = {path: rewriting.tripwired(path, *self.contents(path)) for path, (_, new) in self.code.items() if new}
        return self.head_with(self._old_data(), code) if code and None not in code.values() else None

    @cached_property
    def with_old_tests(self) -> str:
        """The head's source with the base's tests. Removed names exist, so that those tests can be loaded."""
        source = rewriting.with_new_names(self._versions(self.parsed, reverse=True), self.removed_names)
        return self.head_with({path: old for path, (old, _) in self.tests.items()}, source)

    @cached_property
    def emptied_for_old_tests(self) -> set[str]:
        """The functions that do nothing in `with_old_tests`."""
        return rewriting.retyped_functions(rewriting.files_of(self._versions(self.code, reverse=True)))

    @cached_property
    def unadapted_with_old_tests(self) -> str:
        """The head's source as it is, with the base's tests."""
        code = {
            path: rewriting.with_tests_of(path, *self.contents(path)[::-1])
            for path, (_, new) in self.parsed.items()
            if new
        }
        return self.head_with({path: old for path, (old, _) in self.tests.items()}, code)

    def with_tests_of(self, earlier: "Trees") -> str:
        """The head's source with the tests as they were at an earlier point of the same change."""
        blobs = {path: old for path, (old, _) in self.tests.items()} | {p: new for p, (_, new) in earlier.tests.items()}
        inline = {
            path: rewriting.with_tests_of(
                path, self.content_at(self.head, path), earlier.content_at(earlier.head, path)
            )
            for path in {*self.with_tests, *earlier.with_tests} - blobs.keys()
        }
        return self.head_with(blobs, inline)

    def _old_data(self) -> dict[str, Blob | None]:
        added = {path for path, (old, _) in self.data.items() if not (old or file_kinds.is_code(path))}
        empty = Blob(_FILE_MODE, self.snapshots.store({"": b""})[""]) if added else None
        # Source that looks through a folder would trip over an empty file, and a test that does so is rare.
        named = self._words_of_tests({_stem(path) for path in added}) if added else set[str]()
        return {
            path: old or (empty if path in added and _stem(path) in named else None)
            for path, (old, _) in self.data.items()
        }

    def head_with(self, blobs: Mapping[str, Blob | None], contents: Mapping[str, bytes | None] | None = None) -> str:
        ids = self.snapshots.store({path: text for path, text in (contents or {}).items() if text is not None})
        written: dict[str, Blob | None] = dict.fromkeys(contents or ())
        for path, blob_id in ids.items():
            old, new = self.changed.get(path, Difference(None, None))
            written[path] = Blob(model.mode if (model := new or old) else _FILE_MODE, blob_id)
        return self.snapshots.with_files(self.head, {**blobs, **written})

    def _versions(self, files: Differences, *, reverse: bool = False) -> rewriting.Versions:
        versions: dict[str, tuple[bytes | None, bytes | None]] = {}
        for path, blobs in files.items():
            old, new = (text if blob else None for blob, text in zip(blobs, self.contents(path), strict=True))
            versions[path] = (new, old) if reverse else (old, new)
        return versions

    def _words_of_tests(self, wanted: set[str]) -> set[str]:
        """The files of the changed tests, and of older ones that have one of these words."""
        files = {*filter(self.is_test, self._files_with(wanted)), *self.tests}
        texts = self.snapshots.texts(self.snapshots.blobs_at(self.head, files).values()).values()
        inline = (self._inline_tests(path) for path in self.with_tests if path in self.parsed)
        return words_in(" ".join([*texts, *inline]))

    def _inline_tests(self, path: str) -> str:
        examples = _EXAMPLES.findall(self.texts(path)[1])
        return " ".join([*examples, *(code.text for code in test_code.tests_in(path, self.contents(path)[1]).values())])

    def _named_only_by_tests(self, paths: list[str]) -> Iterator[str]:
        """The files that no code but tests names, by their own name or else by their folder's. They are test data."""

        @cache
        def code_with(*words: str) -> list[str]:
            return list(filter(file_kinds.is_code, self._files_with(words)))

        names = {path: path.split("/")[-2:][::-1] for path in paths}
        # Each search reads the whole tree, so first ask whether any is worth it.
        for path in paths if code_with(*{name for each in names.values() for name in each}) else ():
            users = code_with(names[path][0]) or code_with(names[path][-1])
            if users and all(map(self.is_test, users)):
                yield path

    def _files_with(self, words: Collection[str]) -> list[str]:
        return self.snapshots.files_with(self.head, words)

    def _only(self, paths: Iterable[str]) -> Differences:
        return {path: self.changed[path] for path in sorted(paths)}


def _is_behaviour(path: str) -> bool:
    return not (
        file_kinds.is_documentation(path) or file_kinds.is_packaging(path) or file_kinds.is_agent_settings(path)
    )


def _stem(path: str) -> str:
    return max(words_in(posixpath.basename(path).partition(".")[0]), key=len, default="")


def _blobs(differences: Differences) -> list[Blob | None]:
    return [blob for pair in differences.values() for blob in pair]
