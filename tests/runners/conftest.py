import os
import shlex
from dataclasses import dataclass

import pytest
from support.runners import RUNNERS, write_files

from taskflow.host.processes import shell
from taskflow.model.config import Check
from taskflow.proof.runners import Collected, Request, collecting


@dataclass
class Run:
    status: int
    output: str
    collected: Collected

    @property
    def statuses(self):
        return {test.id: test.status for test in self.collected.tests}

    @property
    def by_id(self):
        return {test.id: test for test in self.collected.tests}


class Sample:
    """A folder in which commands run with or without probes."""

    def __init__(self, root):
        self.root = root
        self.environment = dict(os.environ)
        root.mkdir()

    def use(self, name, files=()):
        self.environment |= RUNNERS[name].set_up(self.root)
        self.write(files)
        return RUNNERS[name].command

    def write(self, files):
        write_files(self.root, dict(files))

    def run_plain(self, command):
        return execute(command, self.root, self.environment)

    def run(self, check, variables=(), root=None, **request):
        check, root = Check(check) if isinstance(check, str) else check, root or self.root
        with collecting(check, root, self.environment | dict(variables), Request(**request)) as collector:
            status, output = execute(collector.command, root / check.cwd, collector.environment)
            print(output)  # noqa: T201
            return Run(status, output, collector.read())

    def run_directly(self, invocation, **request):
        return self.run(Check(shlex.join(invocation.arguments), cwd=invocation.folder), invocation.variables, **request)


def execute(command, folder, environment):
    with shell(command, folder, environment) as process, process.stdout:
        output = process.stdout.read().decode()
        return process.wait(), output


@pytest.fixture
def sample(tmp_path):
    return Sample(tmp_path / "my calc")
