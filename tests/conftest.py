import json
import os
from concurrent.futures import Executor, Future
from typing import NamedTuple

import pytest
from hypothesis import settings

from kernlemma._base import workers
from kernlemma._base.budget import collect_seldom
from kernlemma._cli.app import main

# On matrices this small, further threads only spin. NumPy has not been imported yet.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """The whole suite takes every core where pytest-xdist is installed; `-n 0` keeps it to one."""
    whole = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    unset = getattr(config.option, "numprocesses", 0) is None
    if whole and unset and not hasattr(config, "workerinput"):
        config.option.numprocesses = "auto"
        config.option.dist = "worksteal"
    return (yield)


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Finished(code, *capsys.readouterr())

    return run


class _AtOnce(Executor):
    def submit(self, function, /, *args):
        future = Future()
        try:
            future.set_result(function(*args))
        except Exception as error:
            future.set_exception(error)
        return future


@pytest.fixture
def here(command, monkeypatch):
    """The command line with its claims run in this process, which saves starting workers."""

    class Pool(workers.Pool):
        def _submit(self, function, *args):
            return _AtOnce().submit(function, *args)

    monkeypatch.setattr(workers, "Pool", Pool)
    return command
