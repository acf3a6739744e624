"""A display's verdict, from those of its steps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from .._base.errors import InputError
from .._base.result import CheckedStep, Result, all_of, inconclusive
from .._expr.calculus import FUNCTION
from .._expr.reader import Scope
from .._expr.statement import Source
from .._expr.syntax import parse
from .._expr.tree import symbol
from .context import Context
from .hypotheses import names_of
from .paper import Display, Relation, in_marks
from .printer import latex

Decide = Callable[[Source], Result]


def judged(display: Display, decide: Decide) -> Result:
    """As weak as its weakest step. One that cannot be read is inconclusive, and says so."""
    pairs = [_judged(display, relation, decide) for relation in display.relations]
    steps = tuple(step for step, _ in pairs)
    whole = all_of({str(place): result for place, (_, result) in enumerate(pairs)})
    false = next((step for step in steps if step.verdict == "refuted"), None)
    wanting = [step for step in steps if step.verdict != "proved"]
    wanting.sort(key=lambda step: step is not false)
    evidence = [
        f"{step.headline}{': ' * bool(cause)}{cause}" + f"; add `{step.add}`" * bool(step.add)
        for step in wanting
        for cause in [step.text if step.verdict == "unreadable" else ""]
    ]
    evidence += [note for step in wanting[:1] for note in step.notes]
    if not wanting:
        evidence = ["Every step is proved.", *dict.fromkeys(n for s in steps for n in s.notes)]
    first = next((result for step, result in pairs if step is false), whole)
    return replace(
        whole,
        basis=first.basis,
        evidence=tuple(evidence),
        steps=steps,
        reading=display.reading or None,
        witness=first.witness,
        repair=first.repair,
        certificate=first.certificate,
        trusts=first.trusts,
        step=false and false.number,
        line=false and false.line,
        closed_form=None,
    )


def _judged(display: Display, relation: Relation, decide: Decide) -> tuple[CheckedStep, Result]:
    given, token = display.given, relation.token

    def under_hypotheses(step: Source) -> Result:
        result = decide(narrow := given.around(step))
        is_open = result.verdict == "refuted" and (wide := given.around(step, True)) != narrow
        return decide(wide) if is_open else result

    step = CheckedStep(
        relation.problem,
        number=relation.number,
        verdict="unreadable",
        file=token.file,
        line=token.line,
        source=display.document.line(token),
        add=_mark(display.missing) if relation.problem else None,
    )
    try:
        result = relation.readings.decided(under_hypotheses) if relation.readings else None
    except InputError as error:
        step, result = replace(step, text=in_marks(error)), None
    if result is None or relation.readings is None:
        return step, inconclusive(step.text)
    source = relation.readings.usual
    names = sorted(names_of(source.statement))
    free = [name for name in names if name not in given.context.kinds]
    said = display.hints.declarations(free, display.formula, given)
    if result:
        arrays = [each for each in said if ": vector" in each or ": matrix" in each]
        notes = [
            f"{each.partition(':')[0]} is read as real, though the text has {each}."
            for each in arrays
        ]
        notes += result.evidence[:1] * (result.verdict != "proved")
    else:
        notes = [*result.evidence, *(f"{text}." for its, text in given.lapsed if its & {*names})]
    checked = replace(
        step,
        text=source.statement + f", given {', '.join(source.assume)}" * bool(source.assume),
        latex=_typeset(source.statement, given.context),
        verdict=result.verdict,
        witness=dict(result.witness) if result.witness else None,
        repair=result.repair,
        notes=tuple(in_marks(note) for note in notes),
        add=None if result else _mark(said),
    )
    return checked, result


def _mark(declarations: Sequence[str]) -> str | None:
    return f"% kl: let {'; '.join(declarations)}" if declarations else None


def _typeset(statement: str, context: Context) -> str | None:
    """The reading, with the names of definitions left standing where their types allow."""
    scope = context.scope
    with suppress(InputError):
        named = {
            name: symbol(name, FUNCTION if each.parameters else scope(parse(name)).type)
            for name, each in scope.definitions.items()
        }
        return latex(Scope({**scope.symbols, **named}, undeclared={})(parse(statement)))
    with suppress(InputError):
        return latex(scope(parse(statement)))
    return None
