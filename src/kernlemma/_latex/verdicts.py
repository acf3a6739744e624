"""A display's verdict, from those of its steps."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .._base.errors import InputError
from .._base.result import CheckedStep, Result, all_of, inconclusive
from .._expr.statement import Source
from .hypotheses import Hypotheses, names_of
from .paper import Display, Relation, in_marks
from .printer import typeset
from .terms import names_in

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
        evidence = ["Every step is proved."]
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
        step=false.number if false else None,
        line=false.line if false else None,
        closed_form=None,
    )


def _judged(display: Display, relation: Relation, decide: Decide) -> tuple[CheckedStep, Result]:
    given, token = display.given, relation.token

    step = CheckedStep(
        relation.problem,
        number=relation.number,
        verdict="unreadable",
        file=token.file,
        line=token.line,
        source=display.document.line(token),
        add=_mark(display.missing) if relation.problem else None,
    )
    if relation.readings is None:
        return step, inconclusive(step.text)
    source = relation.readings.usual
    names = names_of(source.statement)
    free = [n for n in names_in(source.statement) if n in names and n not in given.context.kinds]
    said = display.hints.declarations(free, display.formula, given)
    try:
        result = relation.readings.decided(partial(_under, given, decide))
        if result and (arrays := [each for each in said if _is_no_number(each)]):
            _refuse_a_number_for(arrays, partial(_under, given.declaring(said), decide), source)
    except InputError as error:
        return replace(step, text=in_marks(error), add=_mark(said)), inconclusive(in_marks(error))
    # A proof needs no note, and a refutation's first sentence only repeats its witness.
    notes = [*result.evidence[result.verdict == "refuted" :]] * (result.verdict != "proved")
    if not result:
        notes += given.notes(names)
    checked = replace(
        step,
        text=source.statement + f", given {', '.join(source.assume)}" * bool(source.assume),
        latex=typeset(source.statement, given.let),
        verdict=result.verdict,
        witness=dict(result.witness) if result.witness else None,
        repair=result.repair,
        notes=tuple(in_marks(note) for note in notes),
        add=None if result else _mark(said),
    )
    return checked, result


def _under(given: Hypotheses, decide: Decide, step: Source) -> Result:
    result = decide(narrow := given.around(step))
    is_open = result.verdict == "refuted" and (wide := given.around(step, True)) != narrow
    return decide(wide) if is_open else result


def _is_no_number(declaration: str) -> bool:
    return bool(re.search(r"~|: (vector|matrix|symmetric|psd|pd)\(", declaration))


def _refuse_a_number_for(declarations: Sequence[str], decide: Decide, step: Source) -> None:
    """An undeclared name is real, so AB = BA holds. It must not pass for matrices."""
    is_false = False
    with suppress(InputError):  # Then the paper has used the letter for something else.
        is_false = decide(step).verdict == "refuted"
    if is_false:
        cause = f"it holds for real numbers, but not where {'; '.join(declarations)}"
        raise InputError(f"{cause}, as the paper says; declare which is meant")


def _mark(declarations: Sequence[str]) -> str | None:
    return f"% kl: let {'; '.join(declarations)}" if declarations else None
