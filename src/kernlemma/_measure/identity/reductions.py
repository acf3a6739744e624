"""Simpler statements from which a statement follows."""

from collections.abc import Iterator
from math import lcm
from typing import Any

import sympy as sp

from .generators import algebraic_leaves, in_generators, is_radical, reduced
from .numbers import midpoint
from .projection import is_algebraic
from .region import NEGATIVE, POSITIVE, Region, product_signs
from .ring import Linear, atoms_of, coefficients, solved_for
from .statement import CONDITIONAL, OPERATORS, Relation, Statement, has_variable_exponent, switches
from .trees import minus, node, replaced, subtrees

_HIGHEST_POWER = 400


def solvable(statement: Statement) -> tuple[Relation, sp.Symbol, Linear] | None:
    """An assumed equation that is linear in a symbol, by choice a real one with a fixed slope."""
    if statement.has(sp.Derivative):
        return None  # Putting x for y would turn a partial derivative into a total one.
    options = [
        (relation, symbol, linear)
        for relation in statement.assumed
        if relation.operator == "="
        for symbol in sorted(relation.gap.free_symbols, key=str, reverse=True)
        if (linear := solved_for(relation.gap, symbol))
    ]
    return min(
        options,
        key=lambda option: (bool(option[1].is_integer), len(option[2].slope.free_symbols)),
        default=None,
    )


def eliminated(statement: Statement) -> tuple[Statement, dict[sp.Symbol, Linear]]:
    """The statement without its linear equations, where no slope is 0, and what they solve for."""
    solved = {}
    while option := solvable(statement):
        equation, symbol, linear = option
        solved[symbol] = linear
        statement = by_elimination(statement, equation, symbol, linear)[0]
    return statement, solved


def by_elimination(
    statement: Statement, equation: Relation, symbol: sp.Symbol, linear: Linear
) -> list[Statement]:
    """The case in which the equation gives the symbol, and any in which it gives nothing."""
    rest = tuple(relation for relation in statement.domain if relation != equation)
    cases = [
        Statement(statement.goal, (*rest, Relation(linear.slope, "!="))).substituted(
            {symbol: linear.value}
        )
    ]
    if not Region(rest).implies(Relation(linear.slope, "!=")):
        vanishing = (Relation(linear.slope, "="), Relation(linear.offset, "="))
        cases.append(Statement(statement.goal, rest + vanishing))
    return cases


def by_cases(statement: Statement, gap: sp.Expr, region: Region) -> list[Statement] | None:
    """The statement for each sign of the first thing that chooses between branches."""
    for part in subtrees(gap, opaque=CONDITIONAL):
        for switch in switches(part):
            if len(signs := region.signs(switch)) > 1:
                cases = [">=", "<"] if isinstance(part, sp.Abs) else [">", "=", "<"]
                tests = [Relation(switch, operator) for operator in cases]
                return [statement.asking(statement.goal, t) for t in tests if t.signs & signs]
    return None


def relaxed(goal: Relation, domain: list[Relation], region: Region, tangents: bool) -> Statement:
    """An algebraic statement, with a new symbol for each function's value and facts about it.

    The relations are in normal form. `tangents` adds facts that tie a value to its operand.
    """
    operands = [
        atom.args[0]
        for atom in algebraic_leaves([goal.gap])
        if tangents and isinstance(atom, sp.exp | sp.log | sp.sin | sp.cos | sp.atan)
    ]
    gaps = in_generators([relation.gap for relation in (goal, *domain)] + operands)
    leaves = [atom for atom in algebraic_leaves(gaps) if not is_radical(atom)]
    leaves = [atom for atom in leaves if not is_algebraic(atom)]
    names = {atom: sp.Symbol(f"value {k}", real=True) for k, atom in enumerate(leaves)}
    relations = [Relation(gap, r.operator) for gap, r in zip(gaps, (goal, *domain), strict=False)]
    relations += [fact for atom in leaves for fact in _facts(atom, leaves, region, tangents)]
    new_goal, *facts = (relation.substituted(names) for relation in relations)
    facts = [fact for fact in dict.fromkeys(facts) if is_algebraic(fact.gap)]
    used = new_goal.gap.free_symbols
    if tangents:
        used = used.union(*(f.gap.free_symbols for f in facts if f.gap.free_symbols & used))
    return Statement(new_goal, tuple(fact for fact in facts if fact.gap.free_symbols <= used))


def _facts(atom: Any, leaves: list[sp.Expr], region: Region, tangents: bool) -> Iterator[Relation]:
    if (signs := region.signs(atom)) in OPERATORS:
        yield Relation(atom, OPERATORS[signs])
    for end, operator in zip(region.bounds(atom), (">=", "<="), strict=True):
        if 1e-30 < abs(end) < 1e12:
            scale = 2**10 if atom.free_symbols else 2**40
            scaled = midpoint(end) * scale
            whole = scaled.floor() if operator == ">=" else scaled.ceil()
            yield Relation(atom, operator, sp.Rational(int(whole), scale))
    if isinstance(atom, sp.sin) and (cosine := node(sp.cos, *atom.args)) in leaves:
        yield Relation(atom**2 + cosine**2, "=", sp.S.One)
    if isinstance(atom, sp.floor):
        yield Relation(atom, "<=", atom.args[0])
        yield Relation(atom + 1, ">", atom.args[0])
    if not tangents or not atom.args:
        return
    u = atom.args[0]
    if isinstance(atom, sp.exp):
        yield Relation(atom, ">=", 1 + u)
        yield Relation(node(sp.Mul, atom, 1 - u), "<=", sp.S.One)
    elif isinstance(atom, sp.log):
        yield Relation(atom, "<=", u - 1)
        yield Relation(node(sp.Mul, u, atom), ">=", u - 1)
    elif isinstance(atom, sp.sin | sp.atan):
        yield Relation(atom**2, "<=", u**2)
    elif isinstance(atom, sp.cos):
        yield Relation(atom, ">=", 1 - u**2 / 2)


def _linear_form(gap: sp.Expr, kinds: Any) -> tuple[sp.Expr, dict[sp.Expr, int]] | None:
    """The gap as a common factor times whole multiples of atoms of these kinds, and of 1."""
    ring, (top, bottom) = reduced(gap)
    parts, rest = {}, top
    for index, atom in enumerate(ring.atoms):
        if kinds(atom) and top.degrees()[index]:
            found = coefficients(top, index)
            if max(found) > 1:
                return None
            parts[atom] = found[1]
            rest = rest.subs({index: 0})
    if not parts:
        return None
    common = next(iter(parts.values()))
    ratios = {atom: divmod(part, common) for atom, part in parts.items()}
    if not rest.is_zero() or not all(q.is_constant() and r.is_zero() for q, r in ratios.values()):
        return None
    if any(common.degrees()[ring.atoms.index(atom)] for atom in parts):
        return None
    weights = {atom: q.leading_coefficient() for atom, (q, _) in ratios.items()}
    scale = lcm(*(int(weight.q) for weight in weights.values()))
    if max(abs(weight) for weight in weights.values()) * scale > _HIGHEST_POWER:
        return None
    factor = ring.tree(common) / ring.tree(bottom) / scale
    return factor, {atom: int((weight * scale).p) for atom, weight in weights.items()}


def without_logarithms(gap: sp.Expr) -> sp.Expr | None:
    """For c·(log a − 2 log b + ...), the formula c·(a/b² ··· − 1), which has the same sign."""
    form = _linear_form(gap, lambda atom: isinstance(atom, sp.log))
    if form is None:
        return None
    powers = (node(sp.Pow, atom.args[0], sp.Integer(count)) for atom, count in form[1].items())
    return node(sp.Mul, form[0], minus(node(sp.Mul, *powers), sp.S.One))


def exponentiated(gap: sp.Expr) -> sp.Expr | None:
    """For c·log a + u with a rational c, a formula of the same sign such as a − exp(−u/c)."""
    logarithms = [atom for atom in atoms_of(gap) if isinstance(atom, sp.log) and atom.has(sp.exp)]
    linear = solved_for(gap, logarithms[0]) if logarithms else None
    if not (linear and (weight := linear.slope / linear.divisor).is_Rational):
        return None
    return node(sp.Mul, weight, minus(logarithms[0].args[0], node(sp.exp, linear.value)))


def angle_sum(gap: sp.Expr) -> dict[sp.Expr, int] | None:
    """If the gap is a multiple of a sum of arcs and π, the whole number of each."""
    form = _linear_form(gap, lambda atom: isinstance(atom, sp.atan | sp.asin) or atom is sp.pi)
    return form and form[1]


def by_logarithms(factor: sp.Expr, signs: Any) -> Iterator[sp.Expr]:
    """For a·exp(u) − b with positive a and b, formulas of its sign such as u − log(b/a)."""
    ring, (top, bottom) = reduced(factor)
    for index, atom in enumerate(ring.atoms):
        if not (isinstance(atom, sp.exp) or atom is sp.E) or not bottom.is_constant():
            continue
        parts = coefficients(top / bottom, index)
        if len(parts) == 2 and 0 in parts:
            a, b = ring.tree(parts[max(parts)]), ring.tree(parts[0])
            if product_signs(signs(a), signs(b)) == NEGATIVE:
                side = 1 if signs(a) == POSITIVE else -1
                yield side * (max(parts) * atom.as_base_exp()[1] - node(sp.log, -b / a))


def induction(
    statement: Statement, counter: sp.Symbol, start: sp.Integer
) -> list[Statement] | None:
    """The base case and the step, with each sum or product that `counter` ends as an unknown."""
    series = [s for s in statement.goal.gap.atoms(sp.Sum, sp.Product) if counter in s.free_symbols]
    now, then = {}, {counter: counter + 1}
    for k, each in enumerate(series):
        index, low, high = each.limits[-1]
        stride = sp.expand(high.subs(counter, counter + 1) - high)
        fixed = len(each.limits) == 1 and counter not in (
            each.function.free_symbols | low.free_symbols
        )
        if not (fixed and stride.is_Integer and 0 < stride < 10):
            return None
        now[each] = sp.Symbol(f"series {k}", real=True)
        terms = (replaced(each.function, {index: high + j + 1}) for j in range(stride))
        then[each] = node(sp.Add if isinstance(each, sp.Sum) else sp.Mul, now[each], *terms)
    others = tuple(r for r in statement.domain if counter not in r.gap.free_symbols)
    onward = (*others, Relation(counter, ">=", start))
    hypothesis, target = statement.goal.substituted(now), statement.goal.substituted(then)
    # The hypothesis must have a meaning at every count, and not only at those in the domain.
    meaning = [Statement(guard, onward) for guard in Statement(statement.goal).guards]
    for part in subtrees(statement.goal.gap, opaque=CONDITIONAL):
        if not part.has(counter):
            continue
        if isinstance(part, sp.gamma | sp.factorial | sp.binomial):
            pole = sp.S.Zero if isinstance(part, sp.gamma) else sp.S.NegativeOne
            meaning.append(Statement(Relation(part.args[0], ">", pole), onward))
        elif has_variable_exponent(part):
            meaning.append(Statement(Relation(part.base, ">"), onward))
        elif part.is_Pow and not part.exp.is_Rational:
            meaning.append(Statement(Relation(part.base, "!="), (*onward, Relation(part.exp, "<"))))
        elif isinstance(part, sp.Piecewise | sp.Derivative | sp.Integral | sp.Limit | sp.zeta):
            return None
    base = Statement(statement.goal.substituted({counter: start}), others)
    return [*meaning, base, Statement(target, (*onward, hypothesis))]
