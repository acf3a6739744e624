"""Tactics that pass between eigenvalues, the Loewner order and quadratic forms."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from ..._base.errors import Inconclusive
from ..._checker.algebra import Algebra
from ..._checker.goal import Goal, Proof, Rejected
from ..._checker.matrices import EXTREMES, Spectrum
from ..._checker.matrix_laws import definiteness, factors, identity, invertible, transpose
from ..._checker.polynomials import (
    coefficients,
    generators,
)
from ..._checker.signs import AT_LEAST_0, AT_MOST_0, NEGATIVE, POSITIVE, ZERO
from ..._checker.words import words
from ..._expr.arithmetic import ONE
from ..._expr.derivative import derivative
from ..._expr.logic import gap, is_comparison
from ..._expr.shapes import is_matrix, shape
from ..._expr.tree import Expr, make, replace, substitute, subtrees, symbol
from ..prover import DIRECT, Prover, by, evident, having, prove, tactic, up_to, view
from .common import (
    INEQUALITIES,
    Instance,
    as_scalars,
    citing,
    excess,
    is_about_matrices,
    is_scalar_inequality,
    parts_of,
    sides,
    with_premises,
)
from .identities import by_cofactors

_MATRIX_RANK = DIRECT + 12  # no tactic for numbers helps with a relation between matrices


@tactic(DIRECT + 3, 60_000, nesting=2)
def signs_of_matrices(goal: Goal) -> Proof | None:
    """An inverse or a determinant has a sign once its matrix has."""
    if not is_about_matrices(goal):
        return None
    algebra, claim = view(goal), goal.claim
    w, own = words(algebra), subtrees(claim, inside=False)
    for part in parts_of(goal, "inv", "det", "logdet", "sqrtm") if claim.op != "=" else ():
        a = part.args[0]
        if part in claim.args and part.op == "det" and not w.equal(a, transpose(a)):
            if any(side.value == 0 for side in claim.args):
                return with_premises(goal, ("positive part", a), evident)
        elif part in own and w.equal(a, transpose(a)):
            signs, is_regular = definiteness(w, a), algebra.holds(invertible(a))
            if signs == AT_LEAST_0 and is_regular:
                return citing(goal, [("definite", a)])
            lemma = a >= 0 if is_regular or claim.op not in ("<", ">", "!=") else a > 0
            if (
                not algebra.holds(lemma)
                and not signs <= AT_MOST_0
                and prove(goal.asking(lemma), _MATRIX_RANK)
            ):
                return having(goal, [lemma])
    return None


@tactic(DIRECT + 3, nesting=3)
def vanishing(goal: Goal) -> Proof | None:
    """A matrix whose norm is 0, and a vector on which a semidefinite form is."""
    if not is_about_matrices(goal):
        return None
    algebra = view(goal)
    w = words(algebra)
    if not any(note.signs == ZERO for note in algebra.evidence.notes):
        return None
    sized = [part.args[0] for part in parts_of(goal, "norm", "fro", "dot")]
    vectors = [a for a in w.letters[::2] if shape(a)[1] == ONE]
    found: list[Instance] = [
        ("zero", a) for a in sized + vectors if w(a) and algebra.holds(make("dot", a, a) <= 0)
    ]
    for p, x in product([w.letters[k] for k, s in w.definite.items() if s <= AT_LEAST_0], vectors):
        if shape(p)[1] == shape(x)[0] and w(p * x) and algebra.holds(make("dot", x, p * x) <= 0):
            found.append(("null vector", p, x))
    return citing(goal, found) if found else None


def _bases(goal: Goal) -> Iterator[Spectrum]:
    """Matrices of which all in the claim may be functions."""
    parts = list(filter(is_matrix, subtrees(goal.claim, inside=False)))
    if any(ONE in shape(part) for part in parts):
        return
    plain = [p for p in parts if p.op in ("symbol", "index", "sum", "diag", "hadamard")]
    joint = [p for p in parts if all(q in subtrees(p) for q in plain)]
    # Of several matrices, each must stand only within the one that is taken.
    joint = [
        p
        for p in joint
        if set(plain).isdisjoint(subtrees(replace(goal.claim, p, make("zeros", *shape(p)))))
    ]
    algebra = view(goal)
    for x in joint[:2] if plain else ():
        with suppress(Rejected):
            yield (spectrum := Spectrum(algebra, x))
            if not spectrum.is_symmetric:
                yield Spectrum(algebra, transpose(x))


@tactic(DIRECT + 7, 100_000, nesting=1)
def one_matrix(goal: Goal) -> Proof | None:
    """Where all are functions of one matrix, the claim is one about its singular values."""
    if not is_about_matrices(goal):
        return None
    claim, s = goal.claim, symbol("`s")
    bounds = [part for part in parts_of(goal, *EXTREMES, "tr") if ONE not in shape(part.args[0])]
    for spectrum in _bases(goal):
        options: dict[str, object] = {"matrix": spectrum.x, "bounds": bounds}
        for term in bounds:  # The facts may be about a matrix that is close to this one.
            parts = term.args[0].args if term.op == "norm" and term.args[0].op == "add" else ()
            if len(parts) == 2 and spectrum.x in parts and term not in subtrees(claim):
                options["near"] = -parts[parts[0] == spectrum.x]
        with suppress(Rejected):
            if not is_comparison(claim) or claim.op == "!=":
                spectrum.relation(claim, s)
                return by(goal, "spectral", as_scalars, **options)
            if attained := _attained(goal):
                for term in attained:
                    spectrum.extreme(term, s)
                if proof := by(goal, "spectral", as_scalars, attained=attained, **options):
                    return proof
            for traces, then in _as_traces(spectrum, gap(claim)):
                if proof := by(goal, "spectral", [by_cofactors, then], traces=traces, **options):
                    return proof
    return None


def _attained(goal: Goal) -> list[Expr]:
    """The norms and eigenvalues of which it is not enough to know that they bound the others."""
    algebra, found = view(goal), []
    top, bottom = algebra(excess(goal.claim))
    for part in subtrees(goal.claim, inside=False):
        if part.op in EXTREMES and is_matrix(part.args[0]) and ONE not in shape(part.args[0]):
            own, wanted = algebra(part).top, AT_MOST_0 if part.op == "lambda_min" else AT_LEAST_0
            index = next((i for i in generators(own) if algebra.atoms[i].op in EXTREMES), None)
            if index is None:
                continue
            slope = (
                top.derivative(index) * bottom - top * bottom.derivative(index)
            ) * own.derivative(index)
            if goal.claim.op == "=" or slope.is_zero() or not algebra.evidence.of(slope) <= wanted:
                found.append(part)
    return found[:3]


def _as_traces(spectrum: Spectrum, difference: Expr) -> Iterator[tuple[list[list[Expr]], Prover]]:
    """As a sum over the eigenvalues; and then less its tangent at their mean, as Jensen did."""
    algebra, s = spectrum.algebra, symbol("`s")
    (top, bottom), n, found = algebra(difference), shape(spectrum.x)[1], []
    for index in sorted(generators(top), key=lambda i: -algebra.atoms[i].size):
        atom, parts, ways = algebra.atoms[index], coefficients(top, index), []
        if atom.op == "tr":
            each = factors(atom.args[0])
            ways = [make("tr", make("mul", *each[i:], *each[:i])) for i in range(len(each))]
        elif atom.op == "log" and atom.args[0].op == "det":
            ways = [make("logdet", *atom.args[0].args)]
        for way in ways if 1 in parts else ():
            with suppress(Rejected):
                spectrum.summand(way, s)
                found.append([algebra.tree(algebra.quotient(parts[1], bottom)), way])
                top -= parts[1] * algebra.ring.gen(index)
                break
    if not found:
        raise Rejected("there is no sum over the eigenvalues")
    ones = make("tr", identity(n))
    traces = [*found, [algebra.tree(algebra.quotient(top, bottom * algebra(n).top)), ones]]
    x = spectrum.x if spectrum.is_symmetric else transpose(spectrum.x) * spectrum.x
    mean = make("tr", x) / n
    is_curved = any(part.op == "tr" for c, _ in traces for part in subtrees(c))
    yield from [(traces, as_scalars)] * (not is_curved)
    with suppress(Inconclusive):
        root = s if spectrum.is_symmetric else make("sqrt", s)
        total = make("add", *(c * spectrum.summand(term, root) for c, term in found))
        simple = Algebra([*algebra.literals, *[s > 0] * (root != s)], [total])
        slope = substitute(derivative(simple.tree(simple(total)), s), {s.name: mean})

        def below_tangents(rest: Goal) -> Proof | None:
            here = list(rest.symbols.values())[-1]
            logs = [spectrum.summand(t, root).args[0] for _, t in found if t.op == "logdet"]
            points = here if root == s else here**2, mean
            ends = [[substitute(simple.tree(simple(m)), {s.name: p}) for p in points] for m in logs]
            instances = [["log below its tangents", *pair] for pair in ends]
            return (
                by(rest, "theorem", as_scalars, instances=instances) if logs else as_scalars(rest)
            )

        yield [*traces, [-slope, make("tr", x)], [slope * mean, ones]], below_tangents
    yield from [(traces, as_scalars)] * is_curved


@tactic(DIRECT + 9, 100_000, nesting=3)
def extremes(goal: Goal) -> Proof | None:
    """A bound on an eigenvalue or a norm is a claim in the Loewner order."""
    if not is_scalar_inequality(goal):
        return None
    algebra = view(goal)
    top, bottom = algebra(excess(goal.claim))
    below = algebra.evidence.of(bottom) - ZERO
    indices = [
        i for i in generators(top) if algebra.atoms[i].op in EXTREMES and not bottom.degrees()[i]
    ]
    for index in sorted(indices, key=lambda i: -algebra.atoms[i].size) if len(below) == 1 else ():
        atom, parts = algebra.atoms[index], coefficients(top * min(below), index)
        (a, *order), degree = atom.args, max(parts)
        wanted = POSITIVE if atom.op == "lambda_min" else NEGATIVE
        if order or parts.keys() - {0, degree} or algebra.evidence.of(parts[degree]) != wanted:
            continue
        c, one = (
            algebra.tree(algebra.quotient(-parts.get(0, 0 * top), parts[degree])),
            identity(shape(a)[1]),
        )
        strict = "=" * (goal.claim.op in ("<=", ">="))
        if atom.op == "norm" and degree <= 2 and strict:
            square = c**2 if degree == 1 else c
            lemmas = [c >= 0, transpose(a) * a <= square * one]
            instance: Instance = ("Gram matrix bounds the norm", a, square)
            if degree == 1 and words(algebra).equal(a, transpose(a)):
                lemmas, instance = [a <= c * one, -a <= c * one], ("order bounds the norm", a, c)
            if degree == 1 and a.op == "inv" and words(algebra).equal(a, transpose(a)):
                lemmas, instance = (
                    [c > 0, a.args[0] >= one / c],
                    ("norm of an inverse", *a.args, 1 / c),
                )
        elif atom.op != "norm" and degree == 1:
            lemmas = [make((">" if wanted == POSITIVE else "<") + strict, a, c * one)]
            instance = (f"{'least' if wanted == POSITIVE else 'greatest'} eigenvalue", a, c)
        else:
            continue
        cited = partial(citing, instances=[instance], then=as_scalars)
        if proof := having(
            goal, lemmas, cited, lambda g: prove(g) if g.claim.args[0].type.shape else as_scalars(g)
        ):
            return proof
    return None


@tactic(DIRECT + 7, 50_000, nesting=1)
def quadratic_forms(goal: Goal) -> Proof | None:
    """z^T M z >= 0 because M >= 0, where M is a function of one matrix."""
    if not is_scalar_inequality(goal) or goal.claim.op in ("<", ">"):
        return None
    algebra = view(goal)
    w, (top, bottom) = words(algebra), algebra(excess(goal.claim))
    for z in (p for p in subtrees(goal.claim, inside=False) if is_matrix(p) and shape(p)[1] == ONE):
        lone = [(word, c) for word, c in w(z).items() if len(word) == 1]
        if not lone or 0 in algebra.sign(lone[0][1]):
            continue
        x, found = w.letters[lone[0][0][0]], []
        for index in generators(top):
            parts = factors(algebra.atoms[index])
            if parts[1:] and parts[-1] == x == transpose(parts[0]):
                c = algebra.tree(algebra.quotient(top.derivative(index), bottom))
                middle = make("mul", *parts[1:-1] or [identity(shape(x)[0])])
                middle = (
                    middle
                    if w.equal(middle, transpose(middle))
                    else (middle + transpose(middle)) / 2
                )
                found.append(c / algebra.tree(lone[0][1]) ** 2 * middle)
        m = make("add", *found)
        if (
            found[1:]
            and any(_bases(goal.asking(m >= 0)))
            and algebra.holds(make("=", excess(goal.claim), transpose(z) * m * z))
        ):
            return by(
                goal,
                "squares",
                [lambda g: by(g, "split", [evident, up_to(DIRECT + 7)]), evident],
                terms=[[ONE, z, m]],
            )
    return None


@tactic(DIRECT + 11, 100_000, nesting=1)
def loewner_order(goal: Goal) -> Proof | None:
    """By a theorem on the order; or by the quadratic form, where some term has rank one."""
    claim = goal.claim
    if not is_about_matrices(goal) or claim.op not in INEQUALITIES or is_comparison(claim):
        return None
    a, w = excess(claim), words(view(goal))
    if claim.op in ("<", ">"):
        return having(
            goal, [a >= 0, invertible(a)], lambda g: citing(g, [("definite", a)], evident)
        )
    low, high = sides(claim)
    options = [("Schur product", *high.args)] * (high.op == "hadamard")
    options += [("roots increase", *low.args, *high.args)] * (low.op == high.op == "sqrtm")
    options += [("quadratic form", a)] * any(w.rows(k) == ONE for word in w(a) for k in word)
    for instance in options:
        if proof := with_premises(goal, instance, evident):
            return proof
    return None


@tactic(DIRECT + 13, nesting=1)
def equal_extremes(goal: Goal) -> Proof | None:
    if (
        is_about_matrices(goal)
        and goal.claim.op == "="
        and is_comparison(goal.claim)
        and any(atom.op in EXTREMES for atom in view(goal).atoms.values())
    ):
        return by(goal, "split")
    return None
