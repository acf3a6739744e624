"""The report as one page, which needs no script, font or network."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from .._base.result import Result
from .._latex.printer import typeset
from .._ledger.claim import Outcome
from .._ledger.runner import Run
from . import charts, diagnostics, mathematics, wording
from .outline import Outline
from .overview import Overview


def page(run: Run, detailed: Sequence[Outcome] | None = None) -> str:
    """The summary is of the whole run; only the `detailed` claims get a section, by default all."""
    shown = run.outcomes if detailed is None else detailed
    template = _environment().get_template("report.html")
    return template.render(
        run=run,
        outline=Outline.of(outcome for outcome in run.outcomes if not outcome.checked_steps),
        overview=Overview(run),
        counts=Counter(outcome.result.verdict for outcome in run.outcomes),
        detailed={outcome.entry.id: outcome for outcome in shown},
    )


def fragment(result: Result | None = None, fields: Mapping[str, list[str]] | None = None) -> str:
    """One result, or labelled lines, to be set in another's page."""
    return _environment().get_template("fragment.html").render(result=result, fields=fields)


def _typeset(latex: str) -> list[Markup]:
    """The formula's pieces as MathML; none if it cannot be read."""
    pieces = [mathematics.mathml(piece) for piece in mathematics.pieces(latex)]
    return [Markup(piece) for piece in pieces if piece] if all(pieces) else []


def _typeset_findings(result: Result) -> dict[str, str | None]:
    """As LaTeX, by label. The conditions hold the declarations of all that is not a number."""
    let = [text for text in result.conditions if re.match(r"[\w, ]+[:~]", text)]
    let = [text for text in let if not text.startswith("forall ")]
    texts = {"closed form": result.closed_form, "law": result.law}
    return {label: typeset(text, let) for label, text in texts.items() if text}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, charts=charts, remarks=diagnostics.remarks)
    environment.globals.update(typeset_findings=_typeset_findings)
    environment.filters.update(typeset=_typeset, anchor=lambda id: f"claim-{quote(id)}")
    return environment
