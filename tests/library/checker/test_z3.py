"""Random polynomial statements, with z3 as an independent judge."""

import operator
import random

import pytest

import kernlemma as kl

z3 = pytest.importorskip("z3")
SIGNS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, "=": operator.eq}
X, Y = z3.Reals("x y")


def polynomial(draw, degree, terms):
    """Its text, and its term in z3."""
    parts = []
    for _ in range(terms):
        c, factors = (
            draw.choice([-3, -2, -1, 1, 1, 2]),
            draw.choices([X, Y], k=draw.randint(0, degree)),
        )
        parts.append(
            ("*".join(map(str, [f"({c})", *factors])), z3.Product(z3.RealVal(c), *factors))
        )
    return " + ".join(text for text, _ in parts), z3.Sum(*(term for _, term in parts))


def statement(draw):
    """Squares and products of the facts, with a small change: so it is often true, and barely."""
    facts = [(*polynomial(draw, 2, 3), draw.choice(list(SIGNS))) for _ in range(draw.randint(0, 2))]
    (base, term), (slip, change) = polynomial(draw, 2, 3), polynomial(draw, 2, 1)
    text, total = f"({base})^2", term * term
    for fact, value, sign in facts:
        side = -1 if "<" in sign else 1
        text, total = f"{text} + ({side})*({fact})*x^2", total + side * value * X * X
    if draw.random() < 0.5:
        text, total = f"{text} + ({slip})/10", total + change / 10
    sign = draw.choice([">=", ">=", ">"])
    return f"{text} {sign} 0", SIGNS[sign](total, 0), facts


def satisfiable(*formulas):
    """None if z3 does not know."""
    solver = z3.SolverFor("QF_NRA")
    solver.set(rlimit=200_000)
    solver.add(*formulas)
    return {"sat": True, "unsat": False}.get(str(solver.check()))


@pytest.mark.parametrize("count", [30, pytest.param(600, marks=pytest.mark.slow)])
def test_verdicts_agree_with_z3(count):
    draw, verdicts = random.Random(count), []
    for _ in range(count):
        text, claim, facts = statement(draw)
        known = [SIGNS[sign](value, 0) for _, value, sign in facts]
        try:
            verdict = kl.check(text, assume=[f"{fact} {sign} 0" for fact, _, sign in facts]).verdict
        except kl.InputError:
            assert not satisfiable(*known), (text, facts)
            continue
        if (fails := satisfiable(*known, z3.Not(claim))) is not None:
            assert verdict != ("proved" if fails else "refuted"), (text, facts)
            verdicts.append(verdict)
    assert verdicts.count("proved") + verdicts.count("refuted") > 0.9 * len(verdicts)
    assert min(map(verdicts.count, ("proved", "refuted"))) > count / 5
