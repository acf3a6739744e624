"""Textbook theorems on matrices and on classes of functions, which a proof may cite.

Each names its variables with their shapes: "A mn" is m by n, "x n1" a vector, "c 11" a number and
"f n" a function on vectors of length n. A prime transposes. See Horn and Johnson, Matrix Analysis;
Nesterov, Lectures on Convex Optimization, 2.1; and Taylor, Hendrickx and Glineur (2017).
"""

from collections.abc import Sequence
from functools import cache

from .._expr.arithmetic import ONE
from .._expr.logic import conjuncts
from .._expr.reader import Definition, Scope
from .._expr.shapes import shape
from .._expr.syntax import Node, parse
from .._expr.tree import Expr, make, substitute, symbol
from .algebra import LISTENERS, Algebra
from .goal import Goal, need, rule

THEOREMS = {
    "inverse": ("A nn, B nn", "A*B = eye(n) -> det(A) != 0 and inv(A) = B and B*A = eye(n)"),
    "Penrose": (
        "A mn, B nm",
        "A*B*A = A and B*A*B = B and A*B = B'*A' and B*A = A'*B' -> pinv(A) = B",
    ),
    "positive part": ("A nn", "A + A' > 0 -> det(A) > 0"),
    "root": ("A nn, B nn", "B >= 0 and B*B = A -> A >= 0 and sqrtm(A) = B"),
    "zero": ("A mn", "dot(A, A) <= 0 -> A = 0"),
    "null vector": ("P mm, A mn", "P >= 0 and dot(A, P*A) <= 0 -> P*A = 0"),
    "quadratic form": ("A nn", "A = A' and (forall y in vector(n): y'*A*y >= 0) -> A >= 0"),
    "definite": ("A nn", "A >= 0 and det(A) != 0 -> A > 0"),
    "determinant lemma": (
        "A nn, U nk, V kn",
        "det(A) != 0 -> det(A + U*V) = det(A)*det(eye(k) + V*inv(A)*U)",
    ),
    "logdet lemma": (
        "A nn, U nk, V kn",
        "det(A) > 0 and det(A + U*V) > 0 -> det(eye(k) + V*inv(A)*U) > 0"
        " and logdet(A + U*V) = logdet(A) + logdet(eye(k) + V*inv(A)*U)",
    ),
    "determinants increase": ("A nn, B nn", "0 <= A and A <= B -> det(A) <= det(B)"),
    "roots increase": ("A nn, B nn", "0 <= A and A <= B -> sqrtm(A) <= sqrtm(B)"),
    "logdet below its tangents": (
        "A nn, B nn",
        "A > 0 and B > 0 -> logdet(A) <= logdet(B) + tr(inv(B)*A - eye(n))",
    ),
    "Schur product": ("A nn, B nn", "A >= 0 and B >= 0 -> hadamard(A, B) >= 0"),
    "inner product": (
        "A mn, B mn, a 11, b 11",
        "fro(A) <= a and fro(B) <= b -> within(dot(A, B), a*b)",
    ),
    "weighted Cauchy-Schwarz": (
        "P mm, A mn, B mn",
        "P >= 0 -> dot(A, P*B)^2 <= dot(A, P*A)*dot(B, P*B)",
    ),
    "Gram determinant": (
        "x n1, y n1, z n1",
        "dot(x, x)*dot(y, y)*dot(z, z) + 2*dot(x, y)*dot(y, z)*dot(z, x)"
        " >= dot(x, x)*dot(y, z)^2 + dot(y, y)*dot(z, x)^2 + dot(z, z)*dot(x, y)^2",
    ),
    "norm of a sum": (
        "A mn, B mn, a 11, b 11",
        "norm(A) <= a and norm(B) <= b -> norm(A + B) <= a + b",
    ),
    "norm of a product": (
        "A mk, B kn, a 11, b 11",
        "norm(A) <= a and norm(B) <= b -> norm(A*B) <= a*b",
    ),
    "fro of a sum": (
        "A mn, B mn, a 11, b 11",
        "fro(A) <= a and fro(B) <= b -> fro(A + B) <= a + b",
    ),
    "fro of a product": (
        "A mk, B kn, a 11, b 11",
        "norm(A) <= a and fro(B) <= b -> fro(A*B) <= a*b",
    ),
    "norm of a multiple": ("c 11, A mn, a 11", "norm(A) <= a -> norm(c*A) <= abs(c)*a"),
    "fro of a multiple": ("c 11, A mn, a 11", "fro(A) <= a -> fro(c*A) <= abs(c)*a"),
    "norm of a power": ("A nn, p 11, a 11", "p >= 0 and norm(A) <= a -> norm(A^p) <= a^p"),
    "norm of a projection": ("A nn", "A'*A = A -> norm(A) <= 1"),
    "trace bounds the norms": ("A nn", "A >= 0 -> norm(A) <= tr(A) and fro(A) <= tr(A)"),
    "norm of an inverse": ("A nn, c 11", "c > 0 and A >= c*eye(n) -> norm(inv(A)) <= 1/c"),
    "norm and fro": (
        "A mn",
        "norm(A) <= fro(A) and fro(A)^2 <= tr(eye(m))*norm(A)^2"
        " and fro(A)^2 <= tr(eye(n))*norm(A)^2",
    ),
    "norm of a Gram matrix": ("A mn", "norm(A'*A) = norm(A)^2 and norm(A*A') = norm(A)^2"),
    "norm bounds the Gram matrix": ("A mn", "A'*A <= norm(A)^2*eye(n)"),
    "Gram matrix bounds the norm": ("A mn, c 11", "A'*A <= c*eye(n) -> norm(A)^2 <= c"),
    "order bounds the norm": ("A nn, c 11", "within(A, c*eye(n)) -> norm(A) <= c"),
    "numerical range": ("A nn", "within(A + A', 2*norm(A)*eye(n))"),
    "spectral radius": ("A nk, B kn", "A*B = B'*A' -> norm(A*B) <= norm(B*A)"),
    "Rayleigh": (
        "A nn",
        "A = A' -> lambda_min(A)*eye(n) <= A and A <= lambda_max(A)*eye(n)",
    ),
    "least eigenvalue": (
        "A nn, c 11",
        "(A >= c*eye(n) -> lambda_min(A) >= c) and (A > c*eye(n) -> lambda_min(A) > c)",
    ),
    "greatest eigenvalue": (
        "A nn, c 11",
        "(A <= c*eye(n) -> lambda_max(A) <= c) and (A < c*eye(n) -> lambda_max(A) < c)",
    ),
    "norms of a vector": (
        "x n1",
        "norm(x, oo) <= norm(x) <= norm(x, 1) and norm(x, 1) <= sqrt(tr(eye(n)))*norm(x)"
        " and norm(x) <= sqrt(tr(eye(n)))*norm(x, oo)",
    ),
    "Minkowski": (
        "x n1, y n1",
        "norm(x + y, 1) <= norm(x, 1) + norm(y, 1)"
        " and norm(x + y, oo) <= norm(x, oo) + norm(y, oo)",
    ),
    "Hölder": ("x n1, y n1", "within(dot(x, y), norm(x, 1)*norm(y, oo))"),
    "convex": ("f n, x n1, y n1", "is_convex(f) -> excess >= 0"),
    "strongly convex": (
        "f n, x n1, y n1, mu 11",
        "is_strongly_convex(f, mu) -> excess >= mu*dot(dx, dx)/2 and 2*mu*excess <= dot(dg, dg)"
        " and mu*norm(dx) <= norm(dg) and mu^2*dot(dx, dx) <= dot(dg, dg)",
    ),
    "smooth": (
        "f n, x n1, y n1, L 11",
        "is_smooth(f, L) -> within(excess, L*dot(dx, dx)/2) and norm(dg) <= L*norm(dx)"
        " and dot(dg, dg) <= L^2*dot(dx, dx) and curved(-L, L)",
    ),
    "smooth and convex": ("f n, x n1, y n1, L 11", "is_smooth_convex(f, L) -> curved(0, L)"),
    "smooth and strongly convex": (
        "f n, x n1, y n1, mu 11, L 11",
        "is_smooth_strongly_convex(f, mu, L) -> curved(mu, L) and dot(dg - mu*dx, L*dx - dg) >= 0",
    ),
    "minimum": (
        "f n, x n1, y n1, c 11",
        "is_convex(f) and grad(f, x) = 0 and c <= f(x) -> c <= f(y)",
    ),
    "Fermat": ("f n, x n1", "(forall y: f(x) <= f(y)) -> grad(f, x) = 0"),
}
_SHORT_FOR = {
    "within(u, v)": "u <= v and -u <= v",
    "dx": "y - x",
    "dg": "grad(f, y) - grad(f, x)",
    "excess": "f(y) - f(x) - dot(grad(f, x), dx)",
    "curved(a, b)": "(b - a)*(2*excess - a*dot(dx, dx)) >= dot(dg - a*dx, dg - a*dx)",
}
# A class lies in these, which take its parameters at these places. To be in a class is also to
# have parameters in its range: 0 < mu <= L.
_WIDER: dict[str, dict[str, tuple[int, ...]]] = {
    "is_smooth_strongly_convex": {"is_smooth_convex": (0, 2), "is_strongly_convex": (0, 1)},
    "is_smooth_convex": {"is_smooth": (0, 1), "is_convex": (0,)},
    "is_strongly_convex": {"is_convex": (0,)},
}


@cache
def _parsed(text: str) -> Node:
    return parse(text, False)


def cited(name: str, terms: Sequence[Expr]) -> Expr:
    variables, text = THEOREMS[name]
    sizes, values = {"1": ONE}, {}
    for (variable, letters), term in zip(map(str.split, variables.split(",")), terms, strict=True):
        own = term.type.shape if term.type.kind == "function" else shape(term)
        pairs = zip(letters, own, strict=True)
        need(all(sizes.setdefault(*pair) == pair[1] for pair in pairs), f"{term} does not fit")
        values[variable] = term
    # The terms come in last, by names that no binder of the theorem can capture.
    known = {k: symbol(f"`{k}", term.type) for k, term in values.items()}
    definitions = {}
    for head, body in _SHORT_FOR.items():
        short, *parameters = head.replace("(", " ").replace(",", " ").strip(")").split()
        definitions[short] = Definition(tuple(parameters) or None, _parsed(body))
    need(not any("y" in size.free for size in sizes.values()), "a size is named y")
    statement = Scope(sizes | known, definitions).formula(_parsed(text))
    return substitute(statement, {f"`{k}": term for k, term in values.items()})


@rule("matrix theorem")
def matrix_theorem(goal: Goal, instances: Sequence[Sequence[str | int]]) -> list[Goal]:
    """Each instance is a theorem's name, and then a term for each of its variables.

    A whole number at the end is the place of the one conclusion that is wanted.
    """
    for name, *rest in instances:
        found = cited(str(name), [goal.read(text) for text in rest if isinstance(text, str)])
        if isinstance(rest[-1], int):
            *premises, conclusion = found.args if found.op == "or" else [found]
            found = make("or", *premises, conjuncts(conclusion)[rest[-1]])
        goal = goal.knowing(found)
    return [goal]


def _widen(algebra: Algebra, fact: Expr) -> bool:
    wider = _WIDER[fact.op].items()
    algebra.assume(*(make(name, *(fact.args[place] for place in places)) for name, places in wider))
    return False


LISTENERS.update(dict.fromkeys(_WIDER, _widen))
