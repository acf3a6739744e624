"""Collects claims as tests.

It loads into every pytest run where kernlemma is installed, so it imports nothing of the library
until it meets a file that mentions claims.
"""

import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ._ledger.claim import Claim


class ClaimItem(pytest.Item):
    """Passes when the claim gets the verdict that it expects."""

    def __init__(self, *, claim: "Claim", **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim
        self.add_marker("claim")

    def runtest(self) -> None:
        from ._base.settings import Settings
        from ._ledger.claim import Outcome
        from ._ledger.runner import judge
        from ._reports.diagnostics import failures
        from ._reports.terminal import as_text, failure, printable

        outcome = Outcome(self.claim.entry, judge(self.claim, Settings()))
        if not outcome.as_expected:
            report = printable(failures([outcome]).strip()) or as_text(failure(outcome))
            pytest.fail(report, pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        excinfo.traceback = excinfo.traceback.cut(path=self.path)  # from the claim's own frame on
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        code = getattr(self.claim.function, "__code__", None)
        return self.path, code.co_firstlineno - 1 if code else 0, f"claim {self.name}"


class Paper(pytest.File):
    """Each display that `% kl: check` marks is a test."""

    def collect(self) -> list[ClaimItem]:
        from ._base.errors import InputError
        from ._ledger.papers import claims_of

        here = self.config.invocation_params.dir
        file = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        try:
            claims = claims_of(str(file))
        except InputError as error:
            raise self.CollectError(str(error)) from None
        return [ClaimItem.from_parent(self, name=each.entry.id, claim=each) for each in claims]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "claim: a kernlemma claim")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    """Files of claims need not be named as tests are. A paper is read only if it is asked for."""
    found = yield
    if file_path.suffix.lower() in (".tex", ".ltx") and parent.session.isinitpath(file_path):
        return [*found, Paper.from_parent(parent, path=file_path)]
    if any(type(node) is pytest.Module for node in found) or not _holds_claims(file_path):
        return found
    return [*found, pytest.Module.from_parent(parent, path=file_path)]


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[pytest.Item] | None:
    claims = sys.modules.get("kernlemma._ledger.claim")
    if claims and name == claims.REGISTER:
        return [
            ClaimItem.from_parent(collector, name=claim.entry.id, claim=claim)
            for claim in claims.claims_in(collector.obj)
        ]
    # A claim that is named like a test is in that register too.
    return [] if claims and type(obj) is claims.Claim else None


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A claim `on_request` runs only as FILE::ID."""
    named = {argument.partition("::")[2] for argument in config.args}
    waiting = [
        item
        for item in items
        if isinstance(item, ClaimItem) and item.claim.entry.on_request and item.name not in named
    ]
    if waiting:
        config.hook.pytest_deselected(items=waiting)
        items[:] = [item for item in items if item not in waiting]


def _holds_claims(path: Path) -> bool:
    if path.suffix != ".py" or path.name.startswith(("_", ".")) or path.name == "conftest.py":
        return False
    try:
        if b"kernlemma" not in path.read_bytes():
            return False
    except OSError:
        return False
    from ._ledger.importing import declares_claims

    return declares_claims(path)
