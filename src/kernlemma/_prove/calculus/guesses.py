"""Entries of the table of classical integrals that an integrand may hold."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, permutations, product

from ..._checker.classical import entry
from ..._checker.integrals import Span
from ..._expr.arithmetic import INFINITY, ONE, PI, ZERO
from ..._expr.derivative import derivative
from ..._expr.functions import log
from ..._expr.tree import Expr, make, substitute, subtrees
from .ranges import tidy
from .script import holds

Guess = tuple[str, dict[str, Expr]]
_MOST_TERMS = 12


def classical(span: Span, f: Expr) -> list[Guess]:
    """Those whose conditions hold. `primitive` then finds out which of them are of use."""
    found: dict[Expr, Guess] = {}
    ranges = [ZERO, INFINITY], [-INFINITY, INFINITY], [ZERO, ONE], [ZERO, PI / 2]
    for term in islice(_terms(f, span.t), _MOST_TERMS) if span.ends in ranges else ():
        with suppress(ValueError, ArithmeticError):
            for name, letters in _Shape(span, term).guesses():
                values = {letter: tidy(span.within(), value) for letter, value in letters.items()}
                if not any(span.t.name in value.free for value in values.values()):
                    integral, conditions, _ = entry(name, values)
                    if list(integral.args[2:]) == span.ends and holds(span.goal, conditions):
                        found[integral] = name, values
    return list(found.values())


def _terms(f: Expr, t: Expr) -> Iterator[Expr]:
    """With sums multiplied out, but not their powers. Then the whole, for one such as 1 - t."""
    if f.op == "add" and t.name in f.free:
        yield from (term for arg in f.args for term in _terms(arg, t))
    elif f.op == "mul":
        yield from (make("mul", *each) for each in product(*(_terms(arg, t) for arg in f.args)))
    else:
        yield f


class _Shape:
    """A product, as a power of t, an exponential, and powers of other things."""

    def __init__(self, span: Span, term: Expr) -> None:
        self.span, self.t = span, span.t
        self.exponent, self.powers = ZERO, dict[Expr, Expr]()
        self._gather(term, ONE)

    def _gather(self, part: Expr, power: Expr) -> None:
        moves = self.t.name
        if moves not in part.free:
            return
        if part.op == "mul":
            for factor in part.args:
                self._gather(factor, power)
        elif part.op in ("sqrt", "tan") and part.operator.means:
            self._gather(part.operator.means(*part.args), power)
        elif part.op == "abs":
            self._gather(part.args[0], power)
        elif part.op == "exp":
            self.exponent += power * part.args[0]
        elif part.op == "pow" and moves not in part.args[1].free:
            self._gather(part.args[0], power * part.args[1])
        elif part.op == "pow":
            self.exponent += power * part.args[1] * log(part.args[0])
        else:
            self.powers[part] = self.powers.get(part, ZERO) + power

    def _monomial(self, tree: Expr) -> tuple[Expr, Expr, Expr] | None:
        """The a, c and p of a + c*t^p."""
        t, inside = self.t, self.span.within()
        slope = derivative(tree, t)
        p = tidy(inside, t * derivative(slope, t) / slope + 1)
        if t.name in p.free or p == ZERO:
            return None
        c = tidy(inside, slope / (p * t ** (p - 1)))
        return tidy(inside, tree - c * t**p), c, p

    def guesses(self) -> Iterator[Guess]:
        t, powers = self.t, self.powers
        s, slope = powers.get(t, ZERO) + 1, derivative(self.exponent, t)
        waves = [derivative(b.args[0], t) for b in powers if b.op in ("sin", "cos")]
        waves += [u + side * v for u, v in product(waves, repeat=2) for side in (1, -1)]
        if self.span.ends[0] == -INFINITY:
            yield "Gauss", {"c": -derivative(slope, t) / 2, "p": substitute(slope, {t.name: ZERO})}
            return
        if self.exponent != ZERO and (found := self._monomial(self.exponent)):
            c, p = -found[1], found[2]
            yield "gamma", {"s": s, "c": c, "p": p}
            yield from [("digamma", {"s": s, "c": c})] * any(b.op == "log" for b in powers)
            for wave in waves:
                yield "Gauss, with a wave" if p != ONE else "Dirichlet, damped", {"c": c, "p": wave}
            rates = [-derivative(e.args[0], t) for e in _exponentials(self.span.f, t)]
            for a, b in permutations(rates, 2) if s == ZERO else ():
                yield "Frullani", {"p": a, "q": b}
        elif self.exponent != ZERO:
            rise, twice = t * slope, 2 * self.exponent
            yield "Schlomilch", {"c": -(twice + rise) / (4 * t**2), "q": (rise - twice) * t**2 / 4}
        elif len(powers) == 1 and waves:
            yield from (("Fresnel", {"c": waves[0] / (2 * t), "p": p}) for p in (ZERO, -PI / 2))
        elif powers.get(t):
            yield from (("Dirichlet", {"p": wave}) for wave in waves)
        if {"sin", "cos"} & {base.op for base in powers}:
            p, q = (powers.get(make(op, t), ZERO) + 1 for op in ("sin", "cos"))
            yield "Wallis", {"p": p, "q": q}
        for base, power in powers.items():
            for e in _exponentials(base, t) if base.op == "add" else ():
                c = make("abs", derivative(e.args[0], t))
                yield from ((name, {"s": s, "c": c}) for name in ("Bose", "Fermi"))
            if base.op == "add" and (found := self._monomial(base)):
                a, c, p = found
                yield "beta", {"s": s, "p": p, "q": power + 1}
                yield "beta, on a half-line", {"s": s, "c": c / a, "p": p, "q": -power}
                for name, wave in product(("Laplace", "Laplace, with a sine"), waves):
                    yield name, {"c": a / c, "p": wave}


def _exponentials(tree: Expr, t: Expr) -> list[Expr]:
    return [p for p in subtrees(tree, inside=False) if p.op == "exp" and t.name in p.free]
