"""Transcendental inequalities by the mean value theorem, applied until what is left is algebraic.

At each turn the claim is put in the form whose derivative is simplest.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice
from typing import NamedTuple

from .._base.budget import within
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import Polynomial, coefficients, factors, generators
from .._checker.signs import NEGATIVE, NONZERO, ZERO, times
from .._expr.arithmetic import INFINITY, infinite
from .._expr.conditions import defined
from .._expr.derivative import derivative
from .._expr.evaluator import Evaluator
from .._expr.functions import exp, log
from .._expr.logic import gap, is_comparison
from .._expr.tree import REAL, Expr, make, number, substitute, subtrees
from .._search.equations import solutions
from .._search.points import free_symbols, looks_false
from .boxes import intervals
from .prover import ALGEBRAIC, Prover, by, evident, having, prove, tactic, up_to, view
from .structure import curved
from .theorems import theorems

_MOST_TURNS = 7


class Form(NamedTuple):
    """Lemmas from which a claim follows. The last has the claim's difficulty."""

    lemmas: Sequence[Expr]
    conclusion: Prover = evident


@tactic(ALGEBRAIC + 3, 130_000, nesting=1)
def derivatives(goal: Goal) -> Proof | None:
    if not is_comparison(goal.claim) or goal.claim.op == "!=":
        return None
    return descent(goal) if curved(view(goal), gap(goal.claim)) else None


def descent(goal: Goal, turns: int = _MOST_TURNS) -> Proof | None:
    algebra = view(goal)
    if evident(goal) or not (atoms := curved(algebra, gap(goal.claim))):
        return prove(goal)
    if not turns or looks_false(goal):
        return None
    for atom in algebra.atoms.values():
        if atom.op == "abs" and algebra.truth(atom.args[0] >= 0) is None:
            return by(goal, "cases", lambda case: descent(case, turns), on=atom.args[0] >= 0)
    moving = [s for s in subtrees(*atoms, inside=False) if s.op == "symbol" and s.type.is_scalar]
    bare = {algebra.atoms[i] for i in generators(algebra(gap(goal.claim)).top)}
    independent = turns < _MOST_TURNS and not bare.issuperset(moving)  # as its atoms may then be
    if independent and (proof := within(8000, lambda: prove(goal, ALGEBRAIC))):
        return proof
    if moving[1:]:
        moving = [x for x in moving[:4] if any(meeting_points(goal, x))] or moving
    options = [(form, x) for form in (Form([goal.claim]), *_forms(goal)) for x in moving[:3]]
    options.sort(key=lambda option: _difficulty(goal, option[0].lemmas[-1], option[1]))
    for form, x in options[: 1 + len(moving)]:
        if form.lemmas[-1] == goal.claim:
            proof = _from_anchors(goal, x, turns)
        else:
            proof = having(goal, form.lemmas, form.conclusion, lambda g: descent(g, turns - 1))
        if proof:
            return proof
    return None


def _difficulty(goal: Goal, claim: Expr, x: Expr) -> tuple[int, ...]:
    """What is left of the variable in the factors of the derivative whose signs are not evident."""
    with suppress(ValueError, ArithmeticError):
        slope = derivative(gap(claim), x)
        algebra = Algebra([*goal.facts, *defined(claim)], [slope])
        loose = _loose(algebra, algebra(slope).top)
        atoms = {algebra.atoms[i] for p in loose for i in generators(p)}
        bent = [atom for atom in curved(algebra, slope) if atom in atoms and x.name in atom.free]
        return len(bent), bool(bent) and x in atoms, sum(map(len, loose)), claim != goal.claim
    return (99,)


def _loose(algebra: Algebra, p: Polynomial) -> list[Polynomial]:
    return [f for f, m in factors(p)[1] if m % 2 and algebra.evidence.of(f) >= NONZERO]


def _forms(goal: Goal) -> Iterator[Form]:
    algebra, sign = view(goal), goal.claim.op
    top, bottom = algebra(gap(goal.claim))
    loose = sorted((f for p in (top, bottom) for f in _loose(algebra, p)), key=len)
    if sign != "=" and loose and len(factors(top)[1]) + len(factors(bottom)[1]) > 1:
        lemmas = [_seeming(goal, algebra.tree(f), (bottom % f).is_zero()) for f in loose]
        if all(lemmas):
            yield Form(list(filter(None, lemmas)))
    if len(below := algebra.evidence.of(bottom) - ZERO) != 1:
        return
    top *= min(below)
    atoms = {i: a for i in generators(top) if (a := algebra.atoms[i]).free and a.args}
    arcs = [i for i, atom in atoms.items() if atom.op in ("log", "atan", "asin", "erf")]
    if arcs:
        yield from _arcs_alone(goal, top, arcs)
    for index in [i for i, atom in atoms.items() if atom.op == "exp" and sign != "="][:3]:
        parts = coefficients(top, index)
        low, high = min(parts), max(parts)
        leading = algebra.evidence.of(parts[high])
        opposed = algebra.evidence.of(parts[low]) == times(leading, NEGATIVE)
        if len(parts) == 2 and leading < NONZERO and opposed:
            u = (high - low) * atoms[index].args[0]
            v = log(algebra.tree(algebra.quotient(-parts[low], parts[high])))
            yield _citing(make(sign, min(leading) * (u - v), 0), "exp increases", u, v)


def _arcs_alone(goal: Goal, top: Polynomial, arcs: Sequence[int]) -> Iterator[Form]:
    """Divide by the coefficient of logarithms or arcs, which one derivative then removes."""
    algebra, slope = view(goal), top.derivative(arcs[0])
    signs = algebra.evidence.of(slope)
    if not signs < NONZERO or set(arcs) & set(generators(slope)):
        return
    if any(algebra.quotient(top.derivative(i), slope).constant is None for i in arcs):
        return
    alone = algebra.tree(algebra.quotient(top * min(signs), slope))
    if algebra.quotient(slope, algebra(gap(goal.claim)).bottom).constant is None:
        yield Form([make(goal.claim.op, alone, 0)])
    elif goal.claim.op != "=" and all(algebra.atoms[i].op == "log" for i in arcs):
        raised = exp(alone)
        yield _citing(make(goal.claim.op, raised, 1), "log increases", raised, number(1))


def _citing(lemma: Expr, theorem: str, u: Expr, v: Expr) -> Form:
    cited = [[theorem, u, v], [theorem, v, u]]
    return Form([lemma], lambda goal: by(goal, "theorem", up_to(ALGEBRAIC), instances=cited))


def _seeming(goal: Goal, tree: Expr, nonzero: bool) -> Expr | None:
    signs = ("<", ">") if nonzero or goal.claim.op in ("<", ">") else ("<=", ">=")
    claims = (make(sign, tree, 0) for sign in signs)
    return next((claim for claim in claims if not looks_false(goal.asking(claim))), None)


def _from_anchors(goal: Goal, x: Expr, turns: int) -> Proof | None:
    def slope(last: Goal) -> Proof | None:
        return descent(last, turns - 1)

    def on_side(anchor: Expr, side: int) -> Prover:
        return lambda case: evident(case) or along(case, x, anchor, side, slope)

    algebra, meetings = view(goal), meeting_points(goal, x)
    tight = list(islice(meetings, 1))
    if not tight and (proof := within(8000, lambda: intervals(goal))):
        return proof
    if not tight and turns < _MOST_TURNS and (proof := within(12_000, lambda: theorems(goal))):
        return proof
    for anchor in islice(chain(tight, meetings, _other_anchors(goal, x)), 3):
        if side := algebra.holds(x >= anchor) - algebra.holds(x <= anchor):
            proof = on_side(anchor, side)(goal)
        else:
            proof = by(goal, "cases", [on_side(anchor, 1), on_side(anchor, -1)], on=x >= anchor)
        if proof:
            return proof
    span = algebra.range(algebra(x))
    for side, end in (-1, span.high), (1, span.low):
        far = -side * INFINITY
        if not (tight or end.is_finite()) and (proof := along(goal, x, far, side, slope)):
            return proof
    for point in _turning_points(goal, x)[: not tight]:
        return by(goal, "cases", slope, on=x >= point)
    return None


def meeting_points(goal: Goal, x: Expr) -> Iterator[Expr]:
    """Values of the variable at which the sides are equal. The cheap guesses come first."""
    difference = gap(goal.claim)

    def guesses() -> Iterator[Expr]:
        parts = subtrees(difference)
        yield from (number(0), number(1))
        yield from (s for s in parts if s.op == "symbol" and s != x and s.type.is_scalar)
        yield from (bounds := _bounds(goal, x))
        for part in (p.args[0] - (p.op == "log") for p in parts if p.op in ("log", "exp")):
            yield from solutions(part, x, goal.facts)
        yield from solutions(derivative(difference, x), x, goal.facts)
        yield from ((a + b) / 2 for a, b in combinations(bounds[:3], 2))

    seen = set()
    for guess in guesses():
        if guess not in seen and vanishes(goal, difference, x, guess):
            yield guess
        seen.add(guess)


def _bounds(goal: Goal, x: Expr) -> list[Expr]:
    facts = [f for f in view(goal).literals if is_comparison(f) and x.name in f.free]
    edges = [gap(fact) for fact in sorted(facts, key=lambda fact: fact.size)[:4]]
    return list(dict.fromkeys(v for edge in edges for v in solutions(edge, x, goal.facts)))


def _turning_points(goal: Goal, x: Expr) -> list[Expr]:
    """Those that may lie inside the domain."""
    algebra, found = view(goal), solutions(derivative(gap(goal.claim), x), x, goal.facts)
    plain = (a for a in found if a.size < 12 and algebra.holds(*defined(a)))
    return [a for a in plain if not (algebra.holds(x >= a) or algebra.holds(x <= a))]


def _other_anchors(goal: Goal, x: Expr) -> Iterator[Expr]:
    """Bounds and turning points at which the sides differ."""
    algebra, difference = view(goal), gap(goal.claim)
    ends = [a for a in _bounds(goal, x) if algebra.holds(x >= a) or algebra.holds(x <= a)]
    ends = [a for a in ends if algebra.holds(*defined(substitute(difference, {x.name: a})))]
    others = (
        [number(0), number(1), *ends]
        if goal.claim.op == "="
        else [*ends, *_turning_points(goal, x)]
    )
    yield from (a for a in dict.fromkeys(others) if not vanishes(goal, difference, x, a))


def vanishes(goal: Goal, difference: Expr, x: Expr, anchor: Expr) -> bool:
    with suppress(ValueError, ArithmeticError):
        value = substitute(difference, {x.name: anchor})
        symbols = free_symbols(value)
        with suppress(ValueError, ArithmeticError):  # Floats spare most of the algebra.
            anywhere = {s.name: 1 / (k + 2.3) for k, s in enumerate(symbols) if s.type == REAL}
            if abs(Evaluator(anywhere, "float")(value)) > 1e-6:
                return False
        algebra = Algebra(goal.facts, [value])
        return algebra.holds(*defined(value), make("=", value, 0))
    return False


def along(goal: Goal, x: Expr, anchor: Expr, side: int, slope: Prover) -> Proof | None:
    limit = bool(infinite(anchor))
    strict = goal.claim.op in ("<", ">") and (limit or vanishes(goal, gap(goal.claim), x, anchor))
    easy = up_to(ALGEBRAIC + 2)
    bounds = [f for f in goal.facts if is_comparison(f) and x in f.args and f.size < 8]

    def inheriting(then: Prover) -> Prover:
        """Long chains of inequalities are not evident, so the new symbol gets bounds of its own."""

        def attempt(inner: Goal) -> Proof | None:
            u = list(inner.symbols.values())[-1]
            own = [
                substitute(f, {x.name: u}) for f in bounds if all(a.value is None for a in f.args)
            ]
            own = [f for f in own if f not in inner.facts and view(inner).holds(f)]
            return having(inner, [make("and", *own)] * bool(own), then, evident)

        return attempt

    steps = [easy, prove, *map(inheriting, (easy, easy, slope))]
    how = {"side": side, "strict": strict, **({"limit": True} if limit else {})}
    return by(goal, "monotone", steps, variable=x, anchor=anchor, **how)
