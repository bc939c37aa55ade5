"""Our commands in a shell line: a hook that a person has extended, and the commands that agents may not run.

Nothing is run or expanded. A hook line may be `cd app && taskflow hook | tee log`, or have an unclosed quote.
"""

import os
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

_Word = re.Match[str]

_WORD = r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`|[^\s;&|()<>'"`\\])+"""
# The unnamed alternatives are skipped: a comment, a continued line and a redirection.
_TOKEN = re.compile(
    rf"""#[^\n]*|\\\n|\d*[<>]+&?[ \t]*{_WORD}|(?P<word>{_WORD})|(?P<separator>[;&|()\n])|(?P<unclosed>['"`])""",
    re.DOTALL,
)
_TASKFLOW = re.compile(r"""(?:^|[/\\'"])taskflow(?:\.exe)?['"]?$""")
# What may stand before a program: a variable, a keyword, or a standard wrapper with its options.
_PREFIX = re.compile(
    r"\w+=.*|[!{]|if|then|elif|else|do|(?:/usr/bin/)?(?:env|exec|command|time|timeout|nice|nohup)|-.*|[\d.]+[smh]?",
    re.DOTALL,
)
_OPTIONS_WITH_VALUES = ("-u", "--unset", "-C", "--chdir", "-s", "--signal")
_SETS_PATH = re.compile(r"PATH=.*|\.|source|eval", re.DOTALL)
_SETS_FOLDER = ("cd", "pushd", "-C", "--chdir")

# The board prints a link that can approve, a made-up hook event could accept a plan, and closing a task as a person
# lifts the hold on a rejected plan's files.
BANNED_COMMANDS = ("approve", "trust", "complete", "board", "drop", "archive", "hook")
# One expression serves for a shell line, and for the JSON that Gemini CLI makes of it, in which `"` is escaped and NUL
# ends the line. Gemini CLI refuses a repeated or optional group, hence `(?:|x)`. Only its start scans the whole line.
_QUOTE = r"""\\?['"]?"""
_QUOTED = r"""'[^'\x00]*'|\\?"[^"\x00]*\x22"""
_LEAD = rf"(?:|[^\x00]*(?:[;&|(\n]|=(?:{_QUOTED}|[^ =\x00]*) )) *{_QUOTE}"
_PROGRAM = rf"(?:{_LEAD}|[^\x00]*[/\\])taskflow(?:|\.exe){_QUOTE} +(?:|-C +(?:{_QUOTED}|[^ \x00]+) +)"
# `init --check` counts too, since it trusts a command.
BANNED_PATTERN = rf"(?:{_PROGRAM}(?:(?:{'|'.join(BANNED_COMMANDS)})\b|init [^;&|\n\x00]{{0,300}}--check))"


def runs_hook(line: str) -> bool:
    """Also inside `sh -c '...'` or `$(...)`."""
    commands = _commands(line)
    scripts = [word[0][1:-1] for words in commands for flag, word in pairwise(words) if re.fullmatch(r"-\w*c", flag[0])]
    scripts += [dollar or backtick for dollar, backtick in re.findall(r"\$\((.*)\)|`(.*)`", line)]
    return any(_our_word(words) for words in commands) or any(runs_hook(s) for s in scripts)


def runs_only_hook(line: str) -> bool:
    return all(_our_word(words) for words in _commands(line) if words)


def find_problem(line: str, folder: Path) -> str | None:
    """What keeps the line, run in `folder`, from starting taskflow. None also if only running it would tell."""
    if any(token["unclosed"] for token in _TOKEN.finditer(line)):
        return f"{line}, which has an unclosed quote"
    commands = _commands(line)
    # Without a direct call, the first program is all that we can check.
    words = next((words for words in commands if _our_word(words)), commands[0])
    program = _program(words)
    if program is None or re.search(r"[$`*?]", program[0]):
        return None
    earlier = [word[0] for command in commands for word in command if word.start() <= program.start()]
    name = shlex.split(program[0])[0]
    path = os.path.expanduser(name)
    if not os.path.dirname(path):
        is_fine = any(_SETS_PATH.fullmatch(word) or word == name == "cd" for word in earlier) or shutil.which(path)
    else:
        is_unknown = not os.path.isabs(path) and any(word in _SETS_FOLDER for word in earlier)
        is_fine = is_unknown or shutil.which(str(folder / path))
    return None if is_fine else f"{name}, which isn't there"


def replace_program(line: str, program: str) -> str:
    """Make the line call `program` in place of another taskflow, or of a launcher such as `uvx taskflow`."""
    line = _TOKEN.sub(lambda token: "" if token["unclosed"] else token[0], line)
    for words in reversed(_commands(line)):
        if ours := _our_word(words):
            start = min((_program(words) or ours).start(), ours.start())
            line = line[:start] + program + line[ours.end() :]
    return line


def is_banned(shell_line: str) -> bool:
    return bool(re.match(BANNED_PATTERN, shell_line))


def _commands(line: str) -> list[list[_Word]]:
    """The words of each simple command. There is always at least one, which may be empty."""
    commands: list[list[_Word]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["word"]:
            commands[-1].append(token)
        elif token["separator"] and commands[-1]:
            commands.append([])
    return commands


def _our_word(words: list[_Word]) -> _Word | None:
    for position, word in enumerate(words):
        arguments = [argument[0].strip("'\"") for argument in words[position + 1 :]]
        if _TASKFLOW.search(word[0]) and "hook" in (arguments[2:3] if arguments[:1] == ["-C"] else arguments[:1]):
            return word
    return None


def _program(words: list[_Word]) -> _Word | None:
    previous = ""
    for word in words:
        if not _PREFIX.fullmatch(word[0]) and previous not in _OPTIONS_WITH_VALUES:
            return word
        previous = word[0]
    return None
