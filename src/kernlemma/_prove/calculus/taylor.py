"""Unknown functions, from what the facts say of their derivatives at every point."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product

from ..._base.budget import within
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof
from ..._checker.logic import instance
from ..._checker.polynomials import coefficients, generators
from ..._expr.arithmetic import ONE, ZERO
from ..._expr.calculus import FUNCTION
from ..._expr.functions import exp
from ..._expr.logic import conjuncts, gap, is_comparison
from ..._expr.tree import REAL, Expr, make, replace, substitute, subtrees, symbol
from ..._search.points import looks_false
from ..drafts import capped
from ..prover import DIRECT, Prover, Settled, by, effort, having, prove, tactic, view
from .primitives import primitive
from .ranges import direction, tidy
from .script import (
    Case,
    Script,
    as_numbers,
    condition,
    forgetting,
    in_cases,
    integrals_in,
    mentions,
    rewritten,
)

_MOST_INSTANCES, _WORK_FOR_A_CENTRE = 40, 60_000


@tactic(DIRECT + 1, 4000)
def hopeless_for_a_function(goal: Goal) -> Proof | None:
    """Where nothing is said of the functions at every point, simple ones may show a claim false."""
    parts = subtrees(goal.claim, *goal.facts)
    calls = [part for part in parts if part.op == "apply"]
    if not calls or any(part.op == "forall" for part in parts) or any(c.args[2:] for c in calls):
        return None
    u, names = symbol("u"), [f.name for f in goal.symbols.values() if f.type == FUNCTION]
    for shift in (1, -2):
        bodies = ((u + k) ** (2 + k) / 3 + shift for k in range(len(names)))
        values = {name: make("lambda", body, u) for name, body in zip(names, bodies, strict=True)}
        facts = tuple(substitute(fact, values) for fact in goal.facts if fact.op != "integrable")
        if looks_false(Goal(goal.symbols, facts, substitute(goal.claim, values))):
            raise Settled(None)
    return None


def _rules(goal: Goal) -> list[tuple[Expr, list[Expr]]]:
    """The facts with `forall` about unknown functions, each with its variables."""
    found = []
    for fact in (
        view(goal).literals if any(f.type == FUNCTION for f in goal.symbols.values()) else ()
    ):
        variables, body = [], fact
        while body.op == "forall" and body.args[1].type == REAL:
            variables.append(body.args[1])
            body = body.args[0]
            while body.op in ("and", "or") and body.args:
                body = body.args[-1]
        if variables and any(part.type == FUNCTION for part in subtrees(fact)):
            found.append((fact, variables))
    return found


def _calls(algebra: Algebra) -> list[Expr]:
    atoms = algebra.atoms.values()
    return [a for a in atoms if a.op == "apply" and a.args[0].type == FUNCTION and not a.args[2:]]


def _order(call: Expr) -> int:
    return len(call.args[0].args[1:])


def _instances(goal: Goal, points: Sequence[Expr]) -> list[list[Expr]]:
    found = []
    for fact, variables in _rules(goal):
        for terms in islice(product(points, repeat=len(variables)), _MOST_INSTANCES):
            if not set(conjuncts(instance(fact, terms))) <= set(goal.facts):
                found.append([fact, *terms])
    return found


@tactic(DIRECT + 5, nesting=3)
def at_the_points_of_calls(goal: Goal) -> Proof | None:
    """Inside a derivative, a call cannot be matched as it is written."""
    if not any(mentions(tree, ["diff", "derived"]) for tree in (goal.claim, *goal.facts)):
        return None
    points = dict.fromkeys(call.args[1] for call in _calls(view(goal)))
    if found := _instances(goal, [point for point in points if not point.type.random]):
        raise Settled(by(goal, "use", instances=found))
    return None


def _general(fact: Expr, variables: Sequence[Expr], u: Expr) -> tuple[Expr, Algebra]:
    """What the fact concludes at one point, with its normal forms."""
    body = instance(fact, [u] * len(variables))
    while body.op in ("and", "or") and body.args:
        body = body.args[-1]
    return body, Algebra([], [body])


@tactic(DIRECT + 4, 250_000, nesting=4)
def taylor(goal: Goal) -> Proof | None:
    """Expand about one point, up to a derivative of which something is known everywhere."""
    if not is_comparison(goal.claim) or integrals_in(goal.claim) or not (known := _slopes(goal)):
        return None
    u, rules = goal.introducing("u", REAL)[1], _rules(goal)
    guarded = any(fact.args[0].op == "or" for fact, _ in rules)
    own = _calls(
        Algebra([fact for fact in goal.facts if not mentions(fact, ["apply"])], [goal.claim])
    )
    stated = [
        f for f in goal.facts if is_comparison(f) and f.size < 12 and not mentions(f, ["diff"])
    ]
    calls = list(dict.fromkeys([*own, *_calls(Algebra([], stated))]))
    centres = sorted(
        dict.fromkeys(call.args[1] for call in (*calls, *_calls(view(goal)))),
        key=lambda p: (-max((_order(c) for c in calls if c.args[1] == p), default=0), -p.size),
    )
    orders = sorted({_order(call) for call in known}, reverse=True)

    linked = any(rule[1][1:] or len(_calls(_general(*rule, u)[1])) > 1 for rule in rules)

    def attempt(goal: Goal) -> Proof | None:
        tries = [
            *(
                lambda c=c, n=n: _expanded(goal, own, c, n, guarded)
                for n in orders
                for c in centres[:4]
            ),
            *(
                lambda rule=rule: _with_a_factor(goal, own, centres, *rule)
                for rule in rules
                if 1 in orders
            ),
        ]
        for each in tries[:: -1 if linked else 1]:
            with suppress(ValueError, ArithmeticError):
                if proof := within(_WORK_FOR_A_CENTRE * effort(), each):
                    return proof
        return None

    return in_cases(goal, attempt) if known and own else None


def _side(goal: Goal, start: Expr, end: Expr, needed: bool) -> int:
    if not needed:
        return 0
    if side := direction(goal, start, end):
        return side
    raise Case(start <= end)


def _remainder(
    script: Script, function: Expr, start: Expr, end: Expr, order: int, side: int
) -> bool:
    """The function is written in the first new symbol, and the facts are taken at that point."""
    u = script.goal.introducing("u", REAL)[1]
    if not script.step("taylor", function=function, start=start, end=end, order=order, side=side):
        return False
    instances = (each for each in _instances(script.goal, [u, start]) if each.count(u) == 1)
    return script.step("use", instances=list(instances))


def _expanded(
    goal: Goal, calls: Sequence[Expr], centre: Expr, order: int, guarded: bool
) -> Proof | None:
    script, equations = Script(goal), []
    for call in calls:
        function, point = call.args
        if _order(call) < order and tidy(goal, point - centre) != ZERO:
            f = make("apply", function, script.goal.introducing("u", REAL)[1])
            side = _side(goal, centre, point, guarded)
            if not _remainder(script, f, centre, point, order - _order(call), side):
                return None
            equations += [e for e in script.goal.facts if e.op == "=" and e.args[0] == call][-1:]
    return script.close(lambda g: _arithmetic(g, equations)) if equations else None


def _arithmetic(goal: Goal, equations: Sequence[Expr] = ()) -> Proof | None:
    """Put the expansions in. What is left is about the remainders alone."""
    if equations:
        call, expansion = equations[0].args
        return rewritten(goal, call, expansion, lambda g: _arithmetic(g, equations[1:]))
    return as_numbers(goal, "apply", _two_sided)


def _two_sided(goal: Goal) -> Proof | None:
    """With two bounds for each bound on a size, and the claim in normal form."""
    script, sized = Script(goal), {fact: s for fact in goal.facts if (s := _size_in(fact))}
    for fact, size in sized.items():
        script.have(make("and", *(replace(fact, size, side * size.args[0]) for side in (1, -1))))
    script.keep(lambda fact: fact not in sized)
    short = make(goal.claim.op, tidy(goal, gap(goal.claim)), 0)
    if looks_false(script.goal.asking(short)):
        return None
    return script.close(
        lambda g: having(g, [short], condition, capped(_WORK_FOR_A_CENTRE / 2, prove))
    )


def _size_in(relation: Expr) -> Expr | None:
    """The absolute value that is its smaller side."""
    if relation.op not in ("<", "<=", ">", ">=") or not is_comparison(relation):
        return None
    smaller = relation.args[relation.op[0] == ">"]
    return smaller if smaller.op == "abs" and not smaller.type.random else None


@tactic(DIRECT - 3, nesting=2)
def both_bounds(goal: Goal) -> Proof | None:
    """For the size of what is to be integrated or expanded. Neither bound needs its case."""
    size = _size_in(goal.claim)
    if not size or not (integrals_in(size) or (mentions(size, ["apply"]) and _slopes(goal))):
        return None

    def bound(side: int) -> Prover:
        def rest(case: Goal) -> Proof | None:
            return forgetting(case, lambda fact: fact not in goal.facts)

        return lambda case: rewritten(case, size, side * size.args[0], rest)

    raise Settled(by(goal, "cases", [bound(1), bound(-1)], on=size.args[0] >= 0))


def _slopes(goal: Goal) -> list[Expr]:
    """The derivatives at the first new symbol of which the facts with `forall` speak."""
    u = goal.introducing("u", REAL)[1]
    return [call for rule in _rules(goal) for call in _calls(_general(*rule, u)[1]) if _order(call)]


def _with_a_factor(
    goal: Goal,
    calls: Sequence[Expr],
    centres: Sequence[Expr],
    fact: Expr,
    variables: Sequence[Expr],
) -> Proof | None:
    """Gronwall's argument: the mean value theorem for the gap, times an integrating factor."""
    wider, u = goal.introducing("u", REAL)
    body, algebra = _general(fact, variables, u)
    if not is_comparison(body):
        return None
    top = algebra(gap(body)).top
    slopes = {
        _order(algebra.atoms[i]): algebra.tree(coefficients(top, i).get(1, 0 * top))
        for i in generators(top)
        if algebra.atoms[i] in _calls(algebra)
    }
    rate = slopes.get(0, ZERO) / slopes[1] if 1 in slopes else ZERO
    found = primitive(goal, wider, u, rate)
    factor = ONE if rate == ZERO or not found else exp(found.whole)
    ends = dict.fromkeys(call.args[1] for call in calls if call.args[1].op == "symbol")
    for x, start in product(ends, centres):
        if x.name not in start.free:
            script, f = Script(goal), factor * substitute(gap(goal.claim), {x.name: u})
            side = _side(goal, start, x, goal.claim.op != "=" or fact.args[0].op == "or")
            if _remainder(script, f, start, x, 1, side) and (proof := script.close(_arithmetic)):
                return proof
    return None
