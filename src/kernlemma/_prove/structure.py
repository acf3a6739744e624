"""Tactics that follow the logical shape of a goal: its connectives, equations and cases."""

from .._checker.abstraction import has_matrices
from .._checker.algebra import Algebra
from .._checker.goal import Goal, Proof
from .._checker.polynomials import coefficients, factors, generators
from .._checker.signs import NONZERO, ZERO
from .._expr.logic import FALSE, branches, gap, is_comparison, negation
from .._expr.tree import Expr, make, subtrees
from .._search.points import looks_false
from .prover import (
    ALGEBRAIC,
    DIRECT,
    LAST,
    Prover,
    Settled,
    by,
    evident,
    first,
    having,
    prove,
    tactic,
    up_to,
    view,
)


def curved(algebra: Algebra, tree: Expr) -> list[Expr]:
    """The transcendental atoms that vary, in the numerator of a normal form or under its roots."""
    found, waiting = [], generators(algebra(tree).top)
    for index in waiting:
        atom = algebra.atoms[index]
        if index in algebra.roots:
            waiting += [i for i in generators(algebra.roots[index][0]) if i not in waiting]
        elif atom.free and atom.operator.slopes and not atom.operator.jumps:
            found.append(atom)
    return found


@tactic(1, 30_000)
def numbers(goal: Goal) -> Proof | None:
    """A claim about given numbers. Equal transcendental numbers are for algebra to see."""
    if goal.claim.free or goal.claim == FALSE:
        return None
    return by(goal, "evaluate", digits=120)


@tactic(2, 150_000)
def normal_form(goal: Goal) -> Proof | None:
    return evident(goal)


@tactic(3)
def connectives(goal: Goal) -> Proof | None:
    if goal.claim.op in ("and", "forall"):
        raise Settled(by(goal, "split"))
    if goal.claim.op == "or" and goal.claim.args:
        parts = goal.claim.args
        # What is supposed false should be a comparison, or there is no using it.
        kept = max(range(len(parts)), key=lambda i: (not is_comparison(parts[i]), i))
        proof = by(goal, "split", keep=kept)
        if not proof and not is_comparison(parts[kept]) and len(parts) == 2:
            proof = by(goal, "split", keep=1 - kept)
        raise Settled(proof)
    return None


@tactic(DIRECT + 1, 3000)
def hopeless(goal: Goal) -> Proof | None:
    if looks_false(goal):
        raise Settled(None)
    return None


@tactic(DIRECT + 2, 100_000)
def close_numbers(goal: Goal) -> Proof | None:
    return None if goal.claim.free or goal.claim == FALSE else by(goal, "evaluate")


@tactic(DIRECT + 3, 300_000, nesting=8)
def elimination(goal: Goal) -> Proof | None:
    """Solve an equation among the facts for an atom, and put that in everywhere."""
    algebra = view(goal)
    for fact in sorted(algebra.literals, key=lambda fact: fact.size):
        if fact.op not in ("=", "<=", ">=") or not is_comparison(fact):
            continue
        top = algebra(gap(fact)).top
        if top.is_zero() or algebra.evidence.of(top) != ZERO:
            continue
        elsewhere = set(subtrees(goal.claim, *(f for f in goal.facts if f != fact)))
        whole = algebra.evidence.whole
        for index in sorted(generators(top), key=lambda i: (i in whole, not algebra.atoms[i].args)):
            atom, parts = algebra.atoms[index], coefficients(top, index)
            if max(parts) > 1 or 0 in algebra.evidence.of(parts[1]) or atom not in elsewhere:
                continue
            value = algebra.tree(algebra.quotient(-parts.get(0, 0 * top), parts[1]))
            if (
                has_matrices(atom)
                or atom in subtrees(value)
                or not atom.free
                or index in algebra.roots
            ):
                continue
            if atom.type.kind == "integer" and value.type.kind != "integer":
                continue

            equal = first(evident, _as_a_multiple(algebra.tree(top), algebra.tree(parts[1])))
            return by(goal, "rewrite", [equal, _without_the_equation], old=atom, new=value)
    return None


@tactic(ALGEBRAIC - 3, 50_000, nesting=3)
def squaring(goal: Goal) -> Proof | None:
    """Put the terms with a square root on one side, and compare the squares of the sides."""
    claim = goal.claim
    if not is_comparison(claim) or claim.op == "!=":
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(claim))
    roots = [i for i in generators(top) if algebra.atoms[i].op == "sqrt" and algebra.atoms[i].free]
    below = algebra.evidence.of(bottom) - ZERO
    if not roots or len(below) != 1:
        return None
    rest = coefficients(top * min(below), roots[0]).get(0, 0 * top)
    left, right = algebra.tree(top * min(below) - rest), algebra.tree(-rest)
    side = next((s for s in (1, -1) if algebra.holds(s * left >= 0)), 0)
    if not side or looks_false(goal.asking(side * right >= 0)):
        return None
    squares = algebra.tree(algebra(side * (left**2 - right**2)))
    total = side * (left + right)

    def divided(case: Goal) -> Proof | None:
        scale = [total, min(below) * algebra.tree(bottom)]
        return by(case, "sign", terms=[[squares]], times=scale)

    def concluded(known: Goal) -> Proof | None:
        return divided(known) or by(known, "cases", [divided, up_to(ALGEBRAIC - 9)], on=total > 0)

    return having(
        goal, [side * left >= 0, side * right >= 0, make(claim.op, squares, 0)], concluded
    )


@tactic(ALGEBRAIC - 9, nesting=2)
def square_roots(goal: Goal) -> Proof | None:
    """A symbol of known sign whose square is given is a root, which boxes can then enclose."""
    algebra = view(goal)
    if not is_comparison(goal.claim) or not curved(algebra, gap(goal.claim)):
        return None
    for fact in algebra.literals:
        if fact.op != "=" or not is_comparison(fact):
            continue
        top = algebra(gap(fact)).top
        for index in generators(top):
            x, parts = algebra.atoms[index], coefficients(top, index)
            side = next((s for s in (1, -1) if algebra.holds(s * x >= 0)), 0)
            if x.name not in goal.claim.free or parts.keys() != {0, 2} or not side:
                continue
            square = algebra.tree(algebra.quotient(-parts[0], parts[2]))
            if parts[2].is_constant() and x.name not in square.free and square.size > 3:
                steps = [squaring, _without_the_equation]
                raise Settled(by(goal, "rewrite", steps, old=x, new=side * make("sqrt", square)))
    return None


def _as_a_multiple(zero: Expr, slope: Expr) -> Prover:
    return lambda equation: by(equation, "sign", terms=[[zero]], times=[slope])


def _without_the_equation(rewritten: Goal) -> Proof | None:
    return by(rewritten, "only", facts=list(range(len(rewritten.facts) - 1)))


@tactic(ALGEBRAIC - 8, 70_000, nesting=4)
def factoring(goal: Goal) -> Proof | None:
    """Leave out the factors and denominators whose signs are evident, and take cases on others."""
    claim = goal.claim
    if not is_comparison(claim):
        return None
    algebra = view(goal)
    top, bottom = algebra(gap(claim))
    parts = [part for p in (top, bottom) for part in factors(p)[1]]
    loose = [
        f for f, m in parts if algebra.evidence.of(f) >= NONZERO and (m % 2 or claim.op != ">=")
    ]
    if len(parts) < 2 or not loose:
        return None
    trees = sorted(map(algebra.tree, loose), key=lambda tree: tree.size)
    if claim.op == "=":
        above = [tree for tree in trees if (top % algebra(tree).top).is_zero()]
        return next(filter(None, (having(goal, [make("=", t, 0)], evident) for t in above)), None)
    # The tactics for transcendental claims choose for themselves which factors to leave out.
    how = up_to(ALGEBRAIC) if curved(algebra, gap(claim)) and claim.op != "!=" else prove
    for sign in (">", ">=", "<", "<=", "!="):
        lemma = make(sign, trees[-1], 0)
        if evident(goal.knowing(lemma)):
            weak = make(sign + "=", trees[-1], 0) if sign in "<>" else lemma
            weakest = weak if evident(goal.knowing(weak)) else lemma
            return (
                None
                if trees[1:] and looks_false(goal.asking(weakest))
                else having(goal, [weakest], evident, how)
            )
    for sign in (">", "<", ">=", "<="):
        lemma = make(sign, trees[0], 0)
        if trees[1:] and not looks_false(goal.asking(lemma)) and prove(goal.asking(lemma)):
            return having(goal, [lemma])
    return by(goal, "cases", on=trees[0] >= 0) if trees[1:] else None


@tactic(ALGEBRAIC - 6, nesting=12)
def kinks(goal: Goal) -> Proof | None:
    """Take cases at an absolute value, a branch, or a power whose base may vanish."""
    algebra = view(goal)
    for atom in list(algebra.atoms.values()):
        case = None
        if atom.op == "abs":
            case = atom.args[0] >= 0
        elif atom.op == "piecewise":
            case = next((c for _, c in branches(*atom.args) if algebra.truth(c) is None), None)
            while case and case.op in ("and", "or"):
                case = next((c for c in case.args if algebra.truth(c) is None), None)
        elif atom.op == "sign" or (atom.op == "pow" and atom.args[1].value is None):
            sides = atom.args[0] > 0, atom.args[0] < 0
            case = next((c for c in sides if algebra.truth(c) is None), None)
            if not case and algebra.signs(atom.args[0]) == ZERO and atom.op == "pow":
                case = atom.args[1] > 0
        if case and algebra.truth(case) is None:
            return by(goal, "cases", on=case)
    return None


@tactic(ALGEBRAIC - 4, 40_000, nesting=6)
def premises(goal: Goal) -> Proof | None:
    """Show the premise of an implication among the facts."""
    for clause in view(goal).clauses[:40]:
        for part in sorted(clause.args, key=lambda part: part.size):
            if is_comparison(part) and part.op != "!=":
                premise = goal.asking(negation(part))
                if premise.claim != goal.claim and prove(premise, DIRECT):
                    return having(goal, [premise.claim], how=up_to(DIRECT))
    return None


@tactic(ALGEBRAIC - 2, 60_000, nesting=5)
def alternatives(goal: Goal) -> Proof | None:
    clauses = view(goal).clauses
    if not clauses:
        return None
    clause = min(clauses, key=lambda each: (not each.free & goal.claim.free, len(each.args)))
    return by(goal, "cases", on=min(clause.args, key=lambda part: part.size))


@tactic(ALGEBRAIC - 1, nesting=1)
def both_ways(goal: Goal) -> Proof | None:
    """An equation as two inequalities, and an inequation by what would follow from equality."""
    if not is_comparison(goal.claim) or goal.claim.op not in ("=", "!="):
        return None
    if goal.claim.op == "=":
        return by(goal, "split", up_to(ALGEBRAIC))
    for sign in "<>":
        if proof := having(goal, [make(sign, *goal.claim.args)], evident):
            return proof
    return by(goal, "contradiction")


@tactic(LAST - 5, 100_000)
def cells(goal: Goal) -> Proof | None:
    return by(goal, "cad") if is_comparison(goal.claim) or goal.claim.op == "or" else None


@tactic(DIRECT + 4, 15_000)
def few_cells(goal: Goal) -> Proof | None:
    """Procedures are allowed only once a proof without them has been sought."""
    if has_matrices(goal.claim):  # Their own tactics come first, and end in numbers.
        return None
    return cells(goal)
