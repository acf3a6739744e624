"""The laws of powers, logarithms, angles and factorials by which `Algebra` takes trees apart."""

import math
from collections.abc import Callable

from flint import fmpq, fmpz

from .._base.errors import Inconclusive
from .._expr.arithmetic import PI
from .._expr.calculus import carried_out, regularity
from .._expr.conditions import own_domain
from .._expr.functions import exp, log, sqrt
from .._expr.logic import branches
from .._expr.tree import Expr, make, node, number
from .._numbers.intervals import NONNEGATIVE
from .._numbers.reals import midpoint
from .algebra import LAWS, Algebra
from .polynomials import Polynomial, Quotient, constant_term, factors, monomial, terms
from .signs import AT_LEAST_0, AT_MOST_0, NEGATIVE, NONZERO, POSITIVE, ZERO

Law = Callable[[Algebra, Expr], Quotient | None]
_MOST_MULTIPLE, _MOST_ANGLES, _MOST_POWER = 240, 24, 10_000


def law(*names: str) -> Callable[[Law], Law]:
    def register(function: Law) -> Law:
        LAWS.update(dict.fromkeys(names, function))
        return function

    return register


def _finest(algebra: Algebra, key: tuple[str, Expr], multiple: fmpq, most: int) -> fmpq:
    """A unit of which this multiple, and the others with its key, are small whole multiples."""
    if multiple.height_bits() < 10:
        unit = algebra.agree(key, fmpq(1, multiple.q), lambda a, b: fmpq(1, a.q.lcm(b.q)))
        if abs(multiple / unit) <= most:
            return unit
    return abs(multiple)


def _summands(algebra: Algebra, q: Quotient) -> list[tuple[fmpq, Quotient]]:
    whole, rest = divmod(q.top, q.bottom)
    return [
        (c, algebra.quotient(monomial(part, powers), bottom))
        for part, bottom in ((whole, algebra.one), (rest, q.bottom))
        for c, powers in terms(part)
    ]


def _lone(algebra: Algebra, q: Quotient) -> Expr | None:
    """The tree of the atom that a normal form is, if it is one."""
    index = algebra.index(q.top) if q.bottom.is_one() else None
    return None if index is None else algebra.atoms[index]


def _size(algebra: Algebra, p: Polynomial) -> Polynomial:
    """The absolute value."""
    signs = algebra.evidence.of(p)
    if signs <= AT_LEAST_0 or signs <= AT_MOST_0:
        return p if signs <= AT_LEAST_0 else -p
    size = algebra.atom(make("abs", algebra.tree(p / p.leading_coefficient()))).top
    p, scale = p / p.leading_coefficient(), abs(p.leading_coefficient())
    if (index := algebra.index(size)) is not None and index not in algebra.roots:
        algebra.roots[index] = p * p, 2
        algebra.relate(size * size - p * p)
        for side in (p, -p):
            algebra.evidence.note(size + side, AT_LEAST_0, True)
    return size * scale


def _sizes(algebra: Algebra, q: Quotient) -> list[tuple[Polynomial, int]]:
    """Primes and polynomials that are never negative. Their powers multiply to |q|, if q != 0."""
    found, scale = [], fmpq(1)
    for p, direction in (q.top, 1), (q.bottom, -1):
        constant, parts = factors(p)
        unsigned = algebra.one  # Two factors may have a sign together that neither has.
        for factor, times in parts:
            if times == 1 and algebra.evidence.of(factor) >= NONZERO:
                unsigned *= factor
            else:
                found.append((_size(algebra, factor), direction * times))
        found += [(_size(algebra, unsigned), direction)] * (not unsigned.is_one())
        scale *= abs(constant) ** direction
    sizes = []
    for size, times in found:
        leading = abs(size.leading_coefficient())
        sizes.append((size / leading, times))
        scale *= leading**times
    for whole, direction in (scale.p, 1), (scale.q, -1):
        primes = whole.factor() if whole.bit_length() < 80 else [(whole, 1)]
        sizes += [(algebra.one * prime, direction * int(times)) for prime, times in primes]
    return sizes


@law("abs")
def _absolute(algebra: Algebra, expr: Expr) -> Quotient:
    (inner,), signs = expr.args, algebra.signs(expr.args[0])
    if signs <= AT_LEAST_0 or signs <= AT_MOST_0:
        return algebra.scaled(algebra(inner), 1 if signs <= AT_LEAST_0 else -1)
    sizes = []
    for p in algebra(inner):
        scale, parts = factors(p)
        each = [
            algebra.power(algebra.quotient(_size(algebra, f) if m % 2 else f), m) for f, m in parts
        ]
        sizes.append(algebra.scaled(algebra.product(*each), abs(scale)))
    size = algebra.product(sizes[0], algebra.power(sizes[1], -1))
    for side in (-1, 1):
        algebra.note(algebra.sum(size, algebra.scaled(algebra(inner), side)), AT_LEAST_0, True)
    return size


def _root(algebra: Algebra, radicand: Polynomial, exponent: fmpq) -> Quotient:
    """A power of what is never negative, and not 0 if the exponent is negative."""
    if exponent.q == 1:
        return algebra.power(algebra.quotient(radicand), int(exponent.p))
    index, base = algebra.index(radicand), algebra.tree(radicand)
    if base.op == "exp":
        return _exponential(algebra, algebra.scaled(algebra(base.args[0]), exponent))
    if index in algebra.roots and base.op != "abs":
        return _root(algebra, algebra.roots[index][0], exponent / algebra.roots[index][1])
    degree = int(algebra.agree(("root", base), fmpq(exponent.q), lambda a, b: fmpq(a.p.lcm(b.p))))
    root = algebra.atom(sqrt(base) if degree == 2 else node("pow", base, number(fmpq(1, degree))))
    if (index := algebra.index(root.top)) is not None and index not in algebra.roots:
        evidence = algebra.evidence
        algebra.roots[index], evidence.same_sign[index] = (radicand, degree), radicand
        evidence.ranges[index] = evidence.range(radicand) ** fmpq(1, degree) & NONNEGATIVE
        algebra.relate(root.top**degree - radicand)
    return algebra.power(root, int(exponent * degree))


def _rational_power(algebra: Algebra, q: Quotient, exponent: fmpq) -> Quotient:
    if q.top.is_zero():
        return q
    return algebra.product(*(_root(algebra, p, m * exponent) for p, m in _sizes(algebra, q)))


@law("pow")
def _power(algebra: Algebra, expr: Expr) -> Quotient | None:
    base, exponent = expr.args
    value = algebra(exponent).constant
    if value is not None and abs(value) > _MOST_POWER:
        return None
    if value is not None and value.q == 1:
        if value < 0 and 0 in algebra.signs(base):
            return None
        if value < 0:
            algebra.learn(base)
        return algebra.power(algebra(base), int(value.p))
    signs = algebra.learn(base)
    if signs <= ZERO:
        return algebra.constant(0) if algebra.holds(exponent > 0) else None
    if value is not None and value.height_bits() < 10 and -1 not in signs:
        if base.op == "pow" and base.args[1].value in range(2, 100, 2):
            return algebra(make("abs", base.args[0]) ** (base.args[1].value * value))
        if value > 0 or signs == POSITIVE:
            return _rational_power(algebra, algebra(base), value)
    if signs == POSITIVE:
        return algebra(exp(exponent * log(base)))
    top, bottom = algebra(exponent)
    if bottom.is_one() and all(c.q == 1 and algebra.evidence.is_whole(m) for c, m in terms(top)):
        return _whole_power(algebra, base, top)
    if signs == AT_LEAST_0 and algebra.holds(exponent >= 0):
        algebra.note(algebra.atom(expr), AT_LEAST_0)
    return None


def _whole_power(algebra: Algebra, base: Expr, exponent: Polynomial) -> Quotient | None:
    signs, parts = algebra.signs(base), terms(exponent)
    if any(abs(c) > _MOST_MULTIPLE for c, _ in parts):
        return None
    if signs == NEGATIVE:
        size = algebra((-base) ** algebra.tree(exponent))
        odd = [powers for c, powers in parts if c.p % 2]
        return algebra.product(size, *(_alternating(algebra, monomial(exponent, m)) for m in odd))
    if signs == NONZERO:
        each = []
        for c, powers in parts:
            unit = algebra.tree(monomial(exponent, powers))
            atom = algebra.atom(node("pow", base, unit)) if powers else algebra(base)
            algebra.note(atom, NONZERO)
            each.append(algebra.power(atom, int(c.p)))
        return algebra.product(*each)
    if -1 in algebra.evidence.of(exponent):
        return None
    # The base may be 0, so only what leaves an exponent of at least 0 can be split off.
    shift = constant_term(exponent)
    rest = exponent - shift
    least = algebra.agree(("pow", base, algebra.tree(rest)), shift, min)
    atom = algebra.atom(node("pow", base, algebra.tree(rest + least)))
    if signs == AT_LEAST_0 or all(c.p % 2 == 0 for c in (rest + least).coeffs()):
        algebra.note(atom, AT_LEAST_0)
    return algebra.product(atom, algebra.power(algebra(base), int(shift - least)))


def _alternating(algebra: Algebra, whole: Polynomial) -> Quotient:
    if whole.is_one():
        return algebra.constant(-1)
    # A power of a whole number is odd just if the number is.
    plain = monomial(whole, tuple((index, 1) for index, _ in terms(whole)[0][1]))
    atom = algebra.atom(node("pow", number(-1), algebra.tree(plain)))
    algebra.relate(atom.top**2 - 1)
    for p, signs in (atom.top, NONZERO), (1 - atom.top, AT_LEAST_0), (1 + atom.top, AT_LEAST_0):
        algebra.evidence.note(p, signs, True)
    return atom


def _exponential(algebra: Algebra, q: Quotient) -> Quotient:
    each = []
    for c, part in _summands(algebra, q):
        lone = _lone(algebra, part)
        if lone and lone.op == "log" and c.height_bits() < 10 and algebra.holds(lone.args[0] > 0):
            each.append(_rational_power(algebra, algebra(lone.args[0]), c))
            continue
        tree = algebra.tree(part)
        unit = _finest(algebra, ("exp", tree), c, _MOST_MULTIPLE)
        atom = algebra.atom(exp(unit * tree))
        algebra.note(algebra.sum(atom, algebra.constant(-1)), algebra.sign(part), True)
        each.append(algebra.power(atom, int(c / unit)))
    value = algebra.product(*each)
    algebra.note(algebra.sum(value, algebra.constant(-1)), algebra.sign(q), True)
    return value


LAWS["exp"] = lambda algebra, expr: _exponential(algebra, algebra(expr.args[0]))


@law("log")
def _logarithm(algebra: Algebra, expr: Expr) -> Quotient | None:
    if algebra.learn(expr.args[0]) != POSITIVE or algebra(expr.args[0]).top.is_zero():
        return None
    each = []
    for size, times in _sizes(algebra, algebra(expr.args[0])):
        algebra.evidence.note(size, POSITIVE, True)
        index, tree = algebra.index(size), algebra.tree(size)
        if tree.op == "exp":
            part = algebra(tree.args[0])
        elif index in algebra.roots and tree.op != "abs":
            radicand, degree = algebra.roots[index]
            part = algebra(log(algebra.tree(radicand)) / degree)
        else:
            part = algebra.atom(log(tree))
        each.append(algebra.scaled(part, times))
    return algebra.sum(*each)


Turn = tuple[Quotient, Quotient]  # a cosine and a sine


@law("sin", "cos")
def _circular(algebra: Algebra, expr: Expr) -> Quotient:
    cos, sin = algebra.constant(1), algebra.constant(0)
    for c, part in _summands(algebra, algebra(expr.args[0])):
        (x, y), steps = _turn(algebra, c, part)
        y = algebra.scaled(y, 1 if steps > 0 else -1)
        for _ in range(abs(steps)):
            cos, sin = (
                algebra.sum(algebra.product(cos, x), algebra.scaled(algebra.product(sin, y), -1)),
                algebra.sum(algebra.product(sin, x), algebra.product(cos, y)),
            )
    value, angle = (cos, expr.args[0] + PI / 2) if expr.op == "cos" else (sin, expr.args[0])
    span = algebra.range(algebra(expr.args[0])).ball
    near = round(float(span) / math.pi) if span.rad() < 2 and abs(span) < 10**9 else 0
    for turn in (near - 1, near, near + 1) if span.is_finite() else ():
        ends = algebra.signs(angle - turn * PI) | algebra.signs((turn + 1) * PI - angle)
        if ends <= AT_LEAST_0:  # The angle is within one arch of the sine.
            algebra.note(algebra.scaled(value, -1 if turn % 2 else 1), ends | POSITIVE, True)
    return value


def _turn(algebra: Algebra, c: fmpq, angle: Quotient) -> tuple[Turn, int]:
    """A turn, and how many of it make c times the angle."""
    zero, lone = algebra.constant(0), _lone(algebra, angle)
    if lone == PI and (2 * c).q == 1:
        return (zero, algebra.constant(1)), int(2 * c) % 4
    if lone == PI and (12 * c).q == 1:
        two, six = sqrt(2), sqrt(6)
        return (algebra((six + two) / 4), algebra((six - two) / 4)), int(12 * c) % 24
    if c.q == 1 and abs(c) <= _MOST_ANGLES and lone and lone.op in ("atan", "asin"):
        (u,) = lone.args
        if lone.op == "atan":
            return (algebra(1 / sqrt(1 + u**2)), algebra(u / sqrt(1 + u**2))), int(c)
        if algebra.holds(*own_domain(lone)):
            algebra.assume(1 - u**2 >= 0)
            return (algebra(sqrt(1 - u**2)), algebra(u)), int(c)
    if c.q == 1 and angle.bottom.is_one():
        powers = terms(angle.top)[0][1]
        rest = tuple(power for power in powers if (algebra.atoms[power[0]], power[1]) != (PI, 1))
        if rest != powers and algebra.evidence.is_whole(rest):
            return (_alternating(algebra, monomial(angle.top, rest)), zero), int(c) % 2
    tree = algebra.tree(angle)
    unit = _finest(algebra, ("angle", tree), c, _MOST_ANGLES)
    x, y = (algebra.atom(make(name, unit * tree)) for name in ("cos", "sin"))
    algebra.relate(y.top**2 + x.top**2 - 1)
    return (x, y), int(c / unit)


@law("atan", "asin")
def _angle(algebra: Algebra, expr: Expr) -> Quotient | None:
    """Known angles, and the sign of the argument."""
    (u,), inner = expr.args, algebra(expr.args[0])
    if not algebra.holds(*own_domain(expr)):
        return None
    if inner.top.is_zero():
        return inner
    if inner.top.leading_coefficient() < 0:
        return algebra.scaled(algebra(make(expr.op, algebra.tree(algebra.scaled(inner, -1)))), -1)
    square, signs = algebra(u**2 if expr.op == "asin" else u**2 / (1 + u**2)), algebra.signs(u)
    is_fixed = not u.free or not algebra.tree(inner).free
    for quarters, share in enumerate((6, 4, 3, 2), 1):
        if is_fixed and len(signs) == 1 and algebra.equal(square, algebra(number(quarters) / 4)):
            return algebra(min(signs) * PI / share)
    for side in (-1, 1):
        room = algebra.sum(algebra(PI / 2), algebra.scaled(algebra.atom(expr), side))
        algebra.note(room, POSITIVE if expr.op == "atan" else AT_LEAST_0)
    return None


@law("floor")
def _floor(algebra: Algebra, expr: Expr) -> Quotient:
    q = algebra(expr.args[0])
    whole = algebra.ring.constant(0)
    for c, powers in terms(q.top) if q.bottom.is_one() else ():
        if algebra.evidence.is_whole(powers):
            whole += c.floor() * monomial(whole, powers)
    rest = algebra.sum(q, algebra.quotient(-whole))
    low = algebra.range(rest).low
    guess = midpoint(low.floor()).floor() if low.is_finite() and abs(low) < 2**60 else fmpz(0)
    tree = algebra.tree(rest)
    if algebra.holds(tree >= guess, tree < guess + 1):
        return algebra.quotient(whole + guess)
    atom = algebra.atom(make("floor", tree))
    fraction = algebra.sum(rest, algebra.scaled(atom, -1))
    algebra.note(fraction, AT_LEAST_0)
    algebra.note(algebra.sum(fraction, algebra.constant(-1)), NEGATIVE)
    return algebra.sum(atom, algebra.quotient(whole))


@law("sign")
def _sign(algebra: Algebra, expr: Expr) -> Quotient | None:
    signs = algebra.signs(expr.args[0])
    return algebra.constant(min(signs)) if len(signs) == 1 else None


@law("piecewise")
def _piecewise(algebra: Algebra, expr: Expr) -> Quotient | None:
    for value, condition in branches(*expr.args):
        truth = algebra.truth(condition)
        if truth:
            return algebra(value)
        if truth is None:
            break
    values = [value.value for value in expr.args[::2] if value.value is not None]
    if 2 * len(values) == len(expr.args) and algebra.truth(expr.args[-1]):
        for end, signs in (min(values), AT_LEAST_0), (max(values), AT_MOST_0):
            algebra.note(algebra.sum(algebra.atom(expr), algebra.constant(-end)), signs)
    return None


@law("gamma", "polygamma")
def _shifted(algebra: Algebra, expr: Expr) -> Quotient | None:
    """Step up from the least of the arguments that differ by whole numbers, none of them a pole."""
    *order, argument = expr.args
    if not algebra.holds(*own_domain(expr)) or (order and order[0].value not in range(50)):
        return None
    q = algebra(argument)
    shift = fmpq(constant_term(divmod(q.top, q.bottom)[0]).floor())
    rest = algebra.tree(algebra.sum(q, algebra.constant(-shift)))
    least = algebra.agree((expr.op, *order, rest), shift, min)
    if rest.value is not None:
        least = fmpq(rest.value == 0)
    if abs(shift - least) > _MOST_MULTIPLE:
        least = shift
    start = rest + least
    between = [rest + k for k in range(int(min(shift, least)), int(max(shift, least)))]
    algebra.assume(*(make("!=", each, 0) for each in between))
    direction = 1 if shift > least else -1
    if order:
        n = int(order[0].value or 0)
        steps = (direction * (-1) ** n * math.factorial(n) * each ** (-n - 1) for each in between)
        known = _polygamma_at(n, start.value)
        first = algebra(known) if known else algebra.atom(make(expr.op, *order, start))
        return algebra.sum(first, *map(algebra, steps))
    known = {fmpq(1): number(1), fmpq(1, 2): sqrt(PI)}.get(start.value)
    first = algebra(known) if known else algebra.atom(make("gamma", start))
    algebra.note(first, POSITIVE if algebra.holds(start > 0) else NONZERO)
    return algebra.product(first, *(algebra(each**direction) for each in between))


def _polygamma_at(n: int, x: fmpq | None) -> Expr | None:
    """At 1, and at the fractions below it with the smallest denominators."""
    if x is None or not 0 < x <= 1:
        return None
    if n == 0 and x.q in (1, 2, 3, 4, 6):
        logs = {1: number(0), 2: 2 * log(2), 3: 3 * log(3) / 2, 4: 3 * log(2)}
        logs[6] = logs[2] + logs[3]
        turn = PI * make("cot", x * PI) / 2 if x.q > 2 else number(0)
        return -make("euler_gamma") - logs[int(x.q)] - turn
    if n and x.q <= 2:
        return (
            (-1) ** (n + 1)
            * math.factorial(n)
            * (2 ** (n + 1) - 1) ** int(x.q - 1)
            * make("zeta", n + 1)
        )
    return PI**2 + 8 * int(2 - x.p) * make("catalan") if (n, x.q) == (1, 4) else None


@law("zeta")
def _zeta(algebra: Algebra, expr: Expr) -> Quotient | None:
    s = algebra(expr.args[0]).constant
    if s is None or s not in range(2, 100, 2):
        return None
    n = int(s.p)
    return algebra(abs(fmpq.bernoulli(n)) / (2 * math.factorial(n)) * (2 * PI) ** n)


@law("binomial")
def _binomial(algebra: Algebra, expr: Expr) -> Quotient | None:
    n, k = expr.args
    counts = n.type.kind == k.type.kind == "integer" and algebra.holds(n >= 0)
    for chosen in (k, n - k) if counts else (k,):
        value = algebra(chosen).constant
        if value is not None and value.q == 1 and 0 <= value <= _MOST_MULTIPLE:
            return algebra(make("mul", *((n - j) / (j + 1) for j in range(int(value.p)))))
        if chosen.type.kind == "integer" and algebra.holds(chosen < 0):
            return algebra.constant(0)
    if algebra.holds(n > -1, k > -1, n - k > -1):
        top, *below = (make("factorial", each) for each in (n, k, n - k))
        return algebra(top / make("mul", *below))
    if counts:
        algebra.note(algebra.atom(expr), AT_LEAST_0)
    return None


@law("diff")
def _derivative(algebra: Algebra, expr: Expr) -> Quotient | None:
    body, x, order, point = expr.args
    value = algebra(order).constant
    try:
        if value is not None and algebra.holds(*regularity(body, x, point)):
            return algebra(carried_out(body, x, number(value), point))
    except Inconclusive:
        pass
    return None
