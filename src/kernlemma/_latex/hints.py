r"""What a paper's own formulas say of a name, as in `$x \in \mathbb{R}^d$` or `$\lambda > 0$`.

This only ever suggests a mark. Taken as a hypothesis it would often be wrong, since authors reuse
their letters.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from .._base.errors import InputError
from . import declarations
from .context import Context, context_of, declared
from .document import Formula
from .hypotheses import Hypotheses
from .tokens import Token, Unreadable

_LONGEST = 80  # tokens
_MOST_TRIED, _DEEPEST = 3, 3  # formulas about one name; definitions that use others
_NEAR, _REACH = 40, {r"\in": 400}  # sentences, after which a letter has mostly a new meaning
_RANGES = {">": "positive"} | dict.fromkeys((r"\ge", r"\geq", r"\geqslant"), "nonnegative")
_SIGNS = {r"\in", r"\sim", "=", ":", r"\coloneqq", *_RANGES}


class Hints:
    def __init__(self) -> None:
        self.formulas: list[Formula] = []

    @cached_property
    def _subjects(self) -> dict[str, list[tuple[Formula, Token]]]:
        """For each name, the short formulas that start with it, and their signs."""
        found = defaultdict(list)
        for formula in self.formulas:
            tokens = formula.tokens
            place = next((i for i, token in enumerate(tokens[:30]) if token.text in _SIGNS), 0)
            if place and len(tokens) < _LONGEST:
                with suppress(InputError):
                    for name in declarations.variables(tokens[:place], context_of()):
                        found[name].append((formula, tokens[place]))
        return found

    def declarations(
        self, names: Sequence[str], display: Formula, given: Hypotheses, depth: int = 0
    ) -> list[str]:
        """What was last said of each name, after what that needs in order to be read."""
        found: list[str] = []
        for name in names:
            said = [
                (formula, sign)
                for formula, sign in self._subjects.get(name, ())
                if formula is not display
                and 0 <= display.sentence - formula.sentence <= _REACH.get(sign.text, _NEAR)
            ]
            for formula, sign in reversed(said[-_MOST_TRIED:]):
                with suppress(InputError):
                    if name not in given.context.kinds:
                        new = self._declared(name, formula, sign, given, depth)
                        given, found = given.declaring(new), found + new
        return found

    def _declared(
        self, name: str, formula: Formula, sign: Token, given: Hypotheses, depth: int
    ) -> list[str]:
        try:
            text = _declaration(name, formula, sign, given.context)
            needed = sorted(declared(text).uses - {name}) if " = " in text else []
        except Unreadable as error:
            needed = [declared(guess).names[0] for guess in error.guesses]
        if name in needed or depth > _DEEPEST:
            return []
        before = self.declarations(needed, formula, given, depth + 1)
        return [*before, _declaration(name, formula, sign, given.declaring(before).context)]


def _declaration(name: str, formula: Formula, sign: Token, context: Context) -> str:
    if sign.text in _RANGES:
        facts = declarations.facts(formula.tokens, context)
        if f"{name} {'>' if sign.text == '>' else '>='} 0" in facts:
            return f"{name}: {_RANGES[sign.text]}"
    else:
        found = declared(declarations.declaration(formula.tokens, context))
        if found.kind == "type":
            return re.sub(r"[^:~]*[^:~ ]", name, found.text, count=1)
        if found.kind == "definition" and found.uses and name not in found.uses:
            return found.text
    raise Unreadable("it declares nothing")
