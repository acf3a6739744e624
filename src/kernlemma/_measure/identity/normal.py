"""A normal form for elementary functions, in which their laws become algebra.

Every rewriting keeps a formula's value at each point of the region where the formula is defined.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy as sp
from flint import fmpz
from sympy.core.relational import Relational

from ..._base.errors import Undefined
from .generators import factored, reduced
from .region import NEGATIVE, POSITIVE, is_one_sided
from .ring import TooLarge
from .statement import CONDITIONAL, Relation, Signs
from .trees import minus, node

_DEFINITIONS: dict[Any, Callable[..., sp.Expr]] = {
    sp.tan: lambda u: node(sp.sin, u) / node(sp.cos, u),
    sp.cot: lambda u: node(sp.cos, u) / node(sp.sin, u),
    sp.sec: lambda u: 1 / node(sp.cos, u),
    sp.csc: lambda u: 1 / node(sp.sin, u),
    sp.sinh: lambda u: (sp.exp(u) - sp.exp(-u)) / 2,
    sp.cosh: lambda u: (sp.exp(u) + sp.exp(-u)) / 2,
    sp.tanh: lambda u: 1 - 2 / (sp.exp(2 * u) + 1),
    sp.coth: lambda u: 1 + 2 / (sp.exp(2 * u) - 1),
    sp.sech: lambda u: 2 / (sp.exp(u) + sp.exp(-u)),
    sp.csch: lambda u: 2 / (sp.exp(u) - sp.exp(-u)),
    sp.asinh: lambda u: node(sp.log, u + sp.sqrt(u**2 + 1, evaluate=False)),
    sp.acosh: lambda u: node(sp.log, u + sp.sqrt(u**2 - 1, evaluate=False)),
    sp.atanh: lambda u: (node(sp.log, 1 + u) - node(sp.log, 1 - u)) / 2,
    sp.acos: lambda u: sp.pi / 2 - node(sp.asin, u),
    sp.erf: lambda u: 1 - node(sp.erfc, u),
    sp.factorial: lambda u: node(sp.gamma, u + 1),
    sp.ceiling: lambda u: -node(sp.floor, -u),
}
_PRINCIPAL_ANGLES = {
    (sp.asin, sp.sin): (-sp.pi / 2, sp.pi / 2),
    (sp.acos, sp.cos): (sp.S.Zero, sp.pi),
    (sp.atan, sp.tan): (-sp.pi / 2, sp.pi / 2),
}


class Normaliser:
    """Rewrites into exp, log, sin, cos and roots of irreducible factors, given their signs."""

    def __init__(self, signs: Callable[[sp.Expr], Signs]) -> None:
        self._signs = signs
        self._known: dict[sp.Expr, sp.Expr] = {}

    def __call__(self, tree: sp.Expr) -> sp.Expr:
        if tree not in self._known:
            self._known[tree] = self._normal(tree)
            if self._known[tree].has(sp.zoo, sp.nan, sp.I):
                raise Undefined("a formula has no real value")
        return self._known[tree]

    def _normal(self, tree: Any) -> sp.Expr:
        if isinstance(tree, sp.Piecewise):
            return self._branch(tree)
        if not tree.args or isinstance(tree, CONDITIONAL) or not _has_plain_operands(tree):
            return tree
        if (kinds := (tree.func, tree.args[0].func)) in _PRINCIPAL_ANGLES:
            (angle,), (low, high) = tree.args[0].args, _PRINCIPAL_ANGLES[kinds]
            if -1 not in self._signs(minus(angle, low)) | self._signs(minus(high, angle)):
                return self(angle)
        operands = [self(operand) for operand in tree.args]
        first = operands[0]
        if tree.is_Add or tree.is_Mul:
            return tree.func(*operands)
        if tree.is_Pow:
            return self._power(first, _expanded(operands[1]), self._signs(tree.base))
        if tree.func in _DEFINITIONS:
            return self(_DEFINITIONS[tree.func](first))
        if isinstance(tree, sp.exp):
            return self._exp(first)
        if isinstance(tree, sp.log):
            return self._log(first)
        if isinstance(tree, sp.Abs):
            signs = self._signs(tree.args[0])
            if is_one_sided(signs):
                return self._size(first, signs)
            return self._power_of_size(first, sp.S.One)
        if isinstance(tree, sp.Min | sp.Max):
            direction = 1 if isinstance(tree, sp.Max) else -1
            return reduce(
                lambda a, b: (a + b + direction * self(node(sp.Abs, a - b))) / 2, operands
            )
        if isinstance(tree, sp.sign) and len(signs := self._signs(tree.args[0])) == 1:
            return sp.Integer(*signs)
        if isinstance(tree, sp.gamma):
            return self._gamma(_expanded(first))
        if isinstance(tree, sp.sin | sp.cos | sp.asin | sp.atan | sp.erfc):
            value = tree.func(_expanded(first))
            if isinstance(value, sp.erfc) and value.args[0].could_extract_minus_sign():
                return 2 - sp.erfc(-value.args[0])
            return value if value.func == tree.func else self(value)
        return node(tree.func, *map(_expanded, operands))

    def _branch(self, tree: sp.Piecewise) -> sp.Expr:
        def settled(test: Relational) -> Any:
            relation = Relation.of(test)
            signs = self._signs(relation.gap)
            return (
                sp.true if signs <= relation.signs else test if signs & relation.signs else sp.false
            )

        for branch, condition in tree.args:
            truth = condition.xreplace({t: settled(t) for t in condition.atoms(Relational)})
            if truth is not sp.false:
                return self(branch) if truth is sp.true else tree
        return tree

    def _size(self, tree: sp.Expr, signs: Signs | None = None) -> sp.Expr:
        signs = self._signs(tree) if signs is None else signs
        if -1 not in signs:
            return tree
        if 1 not in signs:
            return -tree
        return node(sp.Abs, -tree if tree.could_extract_minus_sign() else tree)

    def _power_of_size(self, tree: sp.Expr, exponent: sp.Rational) -> sp.Expr:
        constant, factors = factored(tree)
        powers = [abs(constant) ** exponent]
        for factor, count in factors:
            even = (count * exponent / 2).is_Integer
            powers.append((factor if even else self._size(factor)) ** (count * exponent))
        return sp.Mul(*powers)

    def _power(self, base: sp.Expr, exponent: sp.Expr, signs: Signs) -> sp.Expr:
        if exponent.is_Rational and abs(exponent) > 10**4 and not base.is_Symbol:
            raise TooLarge("a power is too large to multiply out")
        if exponent.is_Integer:
            return base**exponent
        if exponent.is_Rational:
            return self._power_of_size(base, exponent)
        if signs == POSITIVE:
            return self._exp(exponent * self._log(base))
        if signs == NEGATIVE and exponent.is_integer:
            return sp.expand((-1) ** exponent) * self._exp(exponent * self._log(base))
        whole, rest = exponent.as_coeff_Add()
        if (
            exponent.is_integer
            and whole.is_Integer
            and (0 not in signs or (whole >= 0 and -1 not in self._signs(rest)))
        ):
            return node(sp.Mul, base**whole, node(sp.Pow, base, rest))
        return node(sp.Pow, base, exponent)

    def _exp(self, exponent: sp.Expr) -> sp.Expr:
        powers = []
        for term in sp.Add.make_args(_expanded(exponent)):
            multiple, rest = term.as_coeff_Mul()
            if isinstance(rest, sp.log) and abs(multiple) < 10**4:
                powers.append(rest.args[0] ** multiple)
            else:
                powers.append(sp.exp(term))
        return sp.Mul(*powers)

    def _log(self, tree: sp.Expr) -> sp.Expr:
        """The logarithm of the absolute value."""
        constant, factors = factored(tree)
        if constant == 0:
            raise Undefined("a logarithm of 0")
        terms = [
            side * int(count) * sp.log(int(prime))
            for side, whole in ((1, abs(constant.p)), (-1, constant.q))
            for prime, count in fmpz(int(whole)).factor(trial_limit=1000)
        ]
        for factor, count in factors:
            if isinstance(factor, sp.exp) or factor is sp.E:
                terms.append(count * factor.as_base_exp()[1])
            elif factor.is_Pow and factor.exp.is_Rational:
                terms.append(count * factor.exp * self._log(factor.base))
            else:
                terms.append(count * node(sp.log, self._size(factor)))
        return sp.Add(*terms)

    def _gamma(self, operand: sp.Expr) -> sp.Expr:
        shift, rest = operand.as_coeff_Add()
        if not rest:
            return sp.gamma(operand) if abs(operand) < 1500 else node(sp.gamma, operand)
        # Step down by Γ(u + 1) = u·Γ(u), as far as no pole can be met.
        if 1 <= shift <= 100 and self._signs(operand - 1) == POSITIVE:
            return (operand - 1) * self._gamma(operand - 1)
        if -100 <= shift < 0:
            return self._gamma(operand + 1) / operand
        return node(sp.gamma, operand)


def _has_plain_operands(tree: Any) -> bool:
    return all(isinstance(operand, sp.Expr) for operand in tree.args) and not tree.is_Derivative


def _expanded(tree: sp.Expr) -> sp.Expr:
    """A sum of terms, such that equal formulas have the same ones as far as possible."""
    ring, (top, bottom) = reduced(tree)
    scale = bottom.leading_coefficient()
    whole, rest = divmod(top / scale, bottom / scale)
    below = ring.tree(bottom / scale)
    return sp.Add(ring.tree(whole), *(term / below for term in sp.Add.make_args(ring.tree(rest))))
