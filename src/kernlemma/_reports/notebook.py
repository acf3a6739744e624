"""A result or a solution by itself: text at the prompt, and HTML in a notebook."""

from typing import TYPE_CHECKING

from .._base.result import Result
from . import records, terminal, wording

if TYPE_CHECKING:
    from .._solvers.solve import Solution


def as_text(value: "Result | Solution") -> str:
    if isinstance(value, Result):
        return terminal.as_text(terminal.result(value))
    return terminal.as_text(terminal.solution(records.solution_record(value)))


def as_html(value: "Result | Solution") -> str:
    from . import html

    if isinstance(value, Result):
        return html.fragment(result=value)
    return html.fragment(fields=wording.solution_fields(records.solution_record(value)))
