"""Lemmas that may give an inequality between means: tangents, Markov's bounds and squares."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice, permutations, product

from .._base.errors import Inconclusive
from .._checker.goal import Goal
from .._checker.variables import Model, variables
from .._expr.arithmetic import ONE, ZERO
from .._expr.derivative import derivative
from .._expr.logic import SIGNS, gap, is_comparison
from .._expr.probability import MEANS, indicator, mean
from .._expr.tree import Expr, make, replace, substitute, subtrees, symbol
from .averaging import Lemma, averaged, bounded, normal_form, outer_means, plausible, theorem
from .cumulants import both_signs, excess

_BLANK = symbol("`")


def integrand(average: Expr) -> Expr:
    """What it is the mean of."""
    x, y = average.args[0], average.args[-1]
    if average.op in ("E", "P"):
        return indicator(x) if average.op == "P" else x
    return (x - mean(x)) ** 2 if x == y else (x - mean(x)) * (y - mean(y))


def _swapped(expr: Expr, changes: dict[Expr, Expr]) -> Expr:
    """Outside all means."""
    if expr in changes or expr.op in MEANS or not expr.args:
        return changes.get(expr, expr)
    return make(expr.op, *(_swapped(arg, changes) for arg in expr.args))


def _stripped(expr: Expr) -> Expr:
    """With its integrand in place of each mean that it is linear in."""
    if expr.op in MEANS:
        return integrand(expr)
    places = [i for i, arg in enumerate(expr.args) if any(p.op in MEANS for p in subtrees(arg))]
    if expr.op not in ("add", "mul", "sum") or (expr.op == "mul" and places[1:]):
        return expr
    return make(expr.op, *map(_stripped, expr.args))


def pointwise_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    """The claim with its means linearised at their values, which is Jensen's argument too."""
    difference, op = gap(goal.claim), goal.claim.op
    averages = [m for m in outer_means(difference) if m.type.is_scalar]
    sizes = [p for p in subtrees(difference, inside=False) if p.op == "abs" and outer_means(p)]
    if len(sizes) == 1 and op in ("<=", ">="):
        sides = (replace(difference, sizes[0], k * sizes[0].args[0]) for k in (1, -1))
        both = [make(op, _stripped(side), 0) for side in sides]
        if all(each.type.random and plausible(goal, each) for each in both):
            yield [averaged(each, True) for each in both]
    found = [_stripped(difference)]
    with suppress(Inconclusive):
        marks = {m: symbol(f"`{i}") for i, m in enumerate(averages)}
        plain, back = _swapped(difference, marks), {x.name: m for m, x in marks.items()}
        changes = [derivative(plain, x) * (integrand(m) - x) for m, x in marks.items()]
        if any(not derivative(plain, x).free.isdisjoint(back) for x in marks.values()):
            found = [substitute(make("add", plain, *changes), back)]
    for each in found if op != "!=" else ():
        if each.type.random and plausible(goal, relation := make(op, each, 0)):
            yield [averaged(relation, True)]


def vector_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    """Tangents to a norm, and the parabolas that enclose a function of a declared class."""
    parts = subtrees(goal.claim, inside=False)
    for body in (m.args[0] for m in outer_means(goal.claim) if m.op == "E"):
        if body.op == "norm" and make("norm", centre := mean(body.args[0])) in parts:
            yield [averaged(make("dot", centre, body.args[0]) <= make("norm", centre) * body)]
        if body.op == "dot" and all(vector.type.random for vector in body.args):
            a, b = (make("norm", vector) for vector in body.args)
            yield [*(averaged(k * body <= a * b) for k in (1, -1)), theorem("Cauchy-Schwarz", a, b)]
        if body.op != "apply" or not body.args[0].type.shape:
            continue
        f, y = body.args
        kind = next(
            (fact for fact in goal.facts if fact.op.startswith("is_") and f in fact.args), f
        )
        calls = [p.args[1] for p in parts if p.op in ("apply", "gradient") and p.args[0] == f]
        for x in dict.fromkeys(calls):
            tangent = make("apply", f, x) + make("dot", make("gradient", f, x), y - x)
            distance = make("norm", y - x) ** 2 / 2
            if "smooth" in kind.op:
                yield [averaged(body <= tangent + kind.args[-1] * distance)]
            if "convex" in kind.op:
                curved = kind.args[1] * distance if "strongly" in kind.op else ZERO
                yield [averaged(body >= tangent + curved)]


def moment_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    facts = [fact for fact in goal.facts if is_comparison(fact)]
    written = [m for m in outer_means(goal.claim, *facts) if m.type.is_scalar]
    normal = normal_form(goal)
    atoms = outer_means(normal.claim, *filter(is_comparison, normal.facts))
    if not outer_means(normal.claim):
        written = [m for m in written if m in outer_means(goal.claim)]
    every = list(dict.fromkeys([*written, *(m for m in atoms if m.type.is_scalar)]))
    bounds = list(_bounds(goal))
    events = [m.args[0] for m in outer_means(goal.claim) if m.op == "P"]
    for event in filter(is_comparison, events[:2]):
        for each in _markov(goal, event, every):
            yield [*each, *bounds]
    if not outer_means(normal.claim):
        return
    sizes = list(_absolute(written))
    yield from [[*bounds, *sizes]] * bool(bounds or sizes)
    yield from ([each] for each in _associated(goal, written))
    tangents = list(_jensen(goal, every))
    yield from [[*tangents, *bounds]] * bool(tangents)
    squares = list(_cauchy_schwarz(written, every))
    yield from ([each, *sizes] for each in squares[:4])
    yield [*squares[:8], *tangents, *bounds, *sizes]


def _bounds(goal: Goal) -> Iterator[Lemma]:
    """The facts that hold almost surely, and their products."""
    model = Model(goal.facts)
    facts = [f for f in goal.facts if f.type.random and is_comparison(f) and f.op != "!="]
    facts = [fact for fact in facts if not model.names_a_law(fact)][:6]
    sides = [side for fact in facts if fact.op != "=" for side in both_signs(excess(fact))]
    yield from map(averaged, facts)
    yield from (averaged(side >= 0) for side in sides if side not in map(excess, facts))
    yield from (averaged(a * b >= 0) for a, b in combinations(sides[:4], 2))


def _markov(goal: Goal, event: Expr, averages: list[Expr]) -> Iterator[list[Lemma]]:
    """Functions that are at least 0, and at least their value at the edge throughout the event."""
    if event.op == "!=":
        u, c, side = make("abs", gap(event)), ONE, 1
    else:
        u, c = event.args if event.args[0].type.random else event.args[::-1]
        side = (1 if 1 in SIGNS[event.op] else -1) * (1 if u == event.args[0] else -1)
        u, c = (u - c, ZERO) if c.type.random else (u, c)
    inner = u.args[0] if u.op == "abs" else u
    pairs = []
    for average in (m for m in averages if m.op != "P"):
        f = integrand(average)
        edges = (replace(f, u, c), replace(f, inner, c), replace(f, make("abs", inner), c))
        pairs += [(f, edge) for edge in edges if not edge.type.random][:1]
    pairs += [(u, c), (inner**2, c**2)]
    spread, t = make("Var", u), side * (c - mean(u))
    if u.op == "abs":
        pairs.append(((inner - mean(inner)) ** 2, (c - make("abs", mean(inner))) ** 2))
    else:
        pairs.append(((u - mean(u)) ** 2, t**2))
        pairs.append(((t * side * (u - mean(u)) + spread) ** 2, (t**2 + spread) ** 2))
    for fact in goal.facts:  # the distance from a bound
        if fact.type.random and is_comparison(fact) and fact.op in ("<", "<=", ">", ">="):
            f = excess(fact)
            pairs += [] if (edge := replace(f, u, c)).type.random else [(f, edge)]
    own, chance, is_lower_bound = indicator(event), make("P", event), _raises(goal, event)
    has_square = any(m.op == "Var" or (m.op == "E" and _half(m.args[0])) for m in averages)
    if is_lower_bound and side > 0 and has_square:  # Paley and Zygmund's argument
        for split in (u <= u * own + c, u <= u * own):
            if plausible(goal, split):
                yield [averaged(split), theorem("Cauchy-Schwarz", u, own)]
    ways = [(own, chance)] * (not is_lower_bound) + [(1 - own, 1 - chance)] * (
        is_lower_bound is not False
    )
    for (which, share), (f, edge) in product(ways, dict.fromkeys(pairs)):
        if plausible(goal, edge * which <= f):
            yield [bounded(edge * share <= mean(f), edge * which <= f)]


def _raises(goal: Goal, event: Expr) -> bool | None:
    """Whether the claim bounds the event's probability from below, if it stands alone on a side."""
    for side, wanted in zip(goal.claim.args, (1, -1), strict=True):
        if side == make("P", event):
            return wanted in SIGNS[goal.claim.op]
    return None


def _jensen(goal: Goal, averages: list[Expr]) -> Iterator[Lemma]:
    """A tangent to each function of one variable whose mean is taken, or of another mean's body."""
    bodies = [m.args[0] for m in averages if m.op == "E"]
    for f in bodies[:8]:
        own = variables(f)
        inner = [
            u for u in dict.fromkeys([*bodies, *own]) if u != f and u in subtrees(f, inside=False)
        ]
        for u in [u for u in inner if not replace(f, u, _BLANK).type.random and u.type.is_scalar][
            :2
        ]:
            g = replace(f, u, _BLANK)
            with suppress(Inconclusive):
                line = substitute(g, {"`": mean(u)})
                line += substitute(derivative(g, _BLANK), {"`": mean(u)}) * (u - mean(u))
                sides = [r for r in (f >= line, f <= line) if plausible(goal, r)]
                yield from [averaged(sides[0])] if len(sides) == 1 else ()


def _associated(goal: Goal, averages: list[Expr]) -> Iterator[Lemma]:
    """A variable and a monotone function of it vary together, or against each other."""
    products = [m.args[0].args for m in averages if m.op == "E" and m.args[0].op == "mul"]
    for pair in [*(m.args for m in averages if m.op == "Cov"), *products]:
        for u, v in permutations(pair, 2) if len(pair) == 2 else ():
            if u != v and not (level := replace(v, u, mean(u))).type.random:
                both = (u - mean(u)) * (v - level)
                yield from (averaged(r, True) for r in (both >= 0, both <= 0) if plausible(goal, r))


def _half(body: Expr) -> Expr | None:
    """Of which it is the square."""
    if body.op == "pow" and body.args[1].value in range(2, 20, 2):
        return body.args[0] ** (body.args[1] / 2)
    if body.op == "exp":
        return make("exp", body.args[0] / 2)
    halves = list(map(_half, body.args)) if body.op == "mul" else [None]
    return make("mul", *halves) if all(halves) else None


def _cauchy_schwarz(written: list[Expr], every: list[Expr]) -> Iterator[Lemma]:
    centred = [m.args[0] - mean(m.args[0]) for m in written if m.op == "Var"]
    halves = [_half(m.args[0]) for m in written if m.op == "E"]
    halves += [
        make("sqrt", m.args[0])
        for m in written
        if m.op == "E" and mean(make("sqrt", m.args[0])) in written
    ]
    halves += [indicator(m.args[0]) for m in written if m.op == "P"]
    rest = [_half(m.args[0]) for m in every if m.op == "E"]
    sizes = [m.args[0] for m in written if m.op == "E" and m.args[0].op in ("abs", "norm", "fro")]
    has_abs = any(part.op == "abs" for part in subtrees(*written))
    pairs = [(size, ONE) for size in sizes if not any(halves)]
    for family in centred, [*halves, ONE], [*rest, ONE]:
        pairs += combinations(dict.fromkeys(filter(None, family)), 2)
    for u, v in dict.fromkeys(pairs):
        if has_abs:
            yield theorem("Cauchy-Schwarz", make("abs", u), make("abs", v))
        yield theorem("Cauchy-Schwarz", u, v)


def _absolute(averages: list[Expr]) -> Iterator[Lemma]:
    for m in averages:
        if m.op == "E" and m.args[0].op == "abs":
            size, inner = m.args[0], m.args[0].args[0]
            yield from (averaged(side * inner <= size) for side in (1, -1))
            if inner.op == "add":
                yield averaged(size <= make("add", *(make("abs", term) for term in inner.args)))


def norm_lemmas(goal: Goal) -> Iterator[list[Lemma]]:
    """Where the claim has a root or a power of a mean."""
    written, parts = outer_means(goal.claim), subtrees(goal.claim, inside=False)
    if any(
        part.op in ("sqrt", "pow") and outer_means(part.args[0]) and part.args[-1].value != -1
        for part in parts
    ) and not any(m.op == "P" for m in written):
        written = [m for m in written if m.type.is_scalar]
        yield from ([each] for each in islice(_cauchy_schwarz(written, []), 2))
        yield from ([each] for each in _norms(written))


def _norms(written: list[Expr]) -> Iterator[Lemma]:
    powers = []
    for body in (m.args[0] for m in written if m.op == "E"):
        base, p = body.args if body.op == "pow" else (body, ONE)
        base, p = (body.args[0], ONE / 2) if body.op == "sqrt" else (base, p)
        if not p.type.random:
            powers.append((base.args[0] if base.op == "abs" else base, p))
    for (u, p), (v, q) in combinations(powers, 2):
        if u == v:
            orders = [(a, b) for a, b in ((p, q), (q, p)) if not (a - b).value or (a - b).value < 0]
            yield from (theorem("Lyapunov", u, *pair) for pair in orders)
        elif p != q and ONE not in (p, q):
            yield theorem("Hölder", u, v, p, q)
        elif p == q and len(powers) > 2 and not variables(u)[1:] and not variables(v)[1:]:
            yield theorem("Minkowski", u, v, p)
