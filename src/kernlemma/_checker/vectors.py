"""Means of products of random vectors: of any law up to the second order, Gaussian of any order."""

from typing import TYPE_CHECKING

from .._expr.arithmetic import ONE, ZERO
from .._expr.conditions import own_domain
from .._expr.probability import outer
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make
from .context import Context, Factors, MayDiverge
from .variables import variables
from .wick import Term, contracted, plain

if TYPE_CHECKING:
    from .means import Means

_MOST_ENTRIES = 8


class Vectors:
    def __init__(self, means: "Means", at: Context) -> None:
        self.means, self.at = means, at

    def mean(self, term: Term) -> Expr:
        """Of a term without sums."""
        at, scalar, words = self.at, make("mul", *term.numbers), term._replace(numbers=())
        letters = [plain(letter) for letter in term.letters if letter.type.random]
        if not at.independent(variables(scalar), variables(*letters)):
            fixed = make("mul", *(c for c in term.numbers if not c.type.random))
            rest = term._replace(numbers=tuple(c for c in term.numbers if c.type.random))
            if letters[1:] or len(variables(*letters)) != 1:
                return fixed * self.means.atom(rest.summand, at)
            weighted = self.means.atom(make("mul", *rest.numbers, letters[0]), at)
            return fixed * words.with_letter(letters[0], weighted).summand
        return self.means.mean(scalar, at) * self._of_words(words, letters)

    def _of_words(self, words: Term, letters: list[Expr]) -> Expr:
        for place, letter in enumerate(letters):
            if self._apart([letter], others := [*letters[:place], *letters[place + 1 :]]):
                return self._of_words(words.with_letter(letter, self._first(letter)), others)
        for letter in letters:
            kin = [other for other in letters if not self._apart([letter], [other])]
            is_gaussian = variables(letter) == [letter] == list({*kin}) and self.at.model.law(
                letter
            )
            fits = shape(letter)[1] == ONE and (is_gaussian or len(kin) <= 2)
            if not (fits and self._apart(kin, [other for other in letters if other not in kin])):
                return self.means.atom(words.summand, self.at)
        if not letters:
            return words.summand
        zero = make("zeros", *shape(words.summand)) if is_matrix(words.summand) else ZERO
        return make("add", *contracted(words, self._first, self.covariance) or [zero])

    def _apart(self, some: list[Expr], others: list[Expr]) -> bool:
        return self.at.independent(variables(*some), variables(*others))

    def _first(self, letter: Expr) -> Expr:
        named = self.at.model.law(letter) if variables(letter) == [letter] else None
        return named.parameters[0] if named else self.means.atom(letter, self.at)

    def covariance(self, u: Expr, v: Expr) -> Expr | None:
        """None if they are independent."""
        if self._apart([u], [v]):
            return None
        if [u] == [v] == variables(u) and (named := self.at.model.law(u)):
            return named.parameters[1]
        if not all(map(self.at.is_tame, (u, v, outer(u, v)))):
            raise MayDiverge
        if u != v:
            return make("Cov", u, v) if str(u) < str(v) else make("transpose", make("Cov", v, u))
        found = make("Cov", self.at.renumbered(u))
        if variables(u) == [u]:
            self.at.widest(found).note(make("is_psd", found))
        return found

    def of_entries(self, factors: Factors) -> Expr | None:
        """Of a product of entries of one vector, by Stein's recursion."""
        z = factors[0][0].args[0] if factors[0][0].op == "entry" else None
        if not z or variables(z) != [z] or shape(z)[1] != ONE:
            return None
        for base, times in factors:
            fits = base.op == "entry" and base.args[0] == z and not base.args[1].type.random
            if not (
                fits
                and 0 < times <= _MOST_ENTRIES
                and self.at.holds(make("and", *own_domain(base)))
            ):
                return None
        indices = [base.args[1] for base, times in factors for _ in range(times)]
        if len(indices) > (_MOST_ENTRIES if self.at.model.law(z) else 2):
            return None

        def moment(left: list[Expr]) -> Expr:
            if not left:
                return ONE
            i, *rest = left
            found = make("entry", self._first(z), i) * moment(rest)
            for place, j in enumerate(rest):
                spread = make("entry", self.covariance(z, z) or ZERO, i, j)
                found += spread * moment([*rest[:place], *rest[place + 1 :]])
            return found

        return moment(indices)
