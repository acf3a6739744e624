"""Random variables: means, probabilities, independence, and the declarations of laws.

A tree is random if a random symbol stands in it outside every mean, and a random fact holds almost
surely. A mean requires `has_mean` of what it averages.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from .._base.errors import InputError
from .._numbers.intervals import Interval
from .arithmetic import ZERO
from .conditions import defined, required
from .laws import LAWS, Named
from .logic import conjuncts, truths
from .recurrences import Recurrence
from .shapes import is_matrix, matrix, shape, sized, square
from .tree import (
    DECLARATIONS,
    INTEGER,
    REAL,
    TRUTH,
    Declaration,
    Expr,
    Operator,
    Type,
    define,
    make,
    scalars,
    substitute,
    subtrees,
)

MEANS = ("E", "Var", "Cov", "P")
LAW_FACTS = {f"has_{name}_law": name for name in LAWS}


def mean(x: Expr) -> Expr:
    return make("E", x)


def indicator(event: Expr) -> Expr:
    return make("piecewise", 1, event, 0, make("and"))


def outer(x: Expr, y: Expr) -> Expr:
    return x * make("transpose", y)


def _covariance_type(x: Expr, y: Expr | None = None) -> Type:
    for each in (x, y or x):
        if shape(each)[1].value != 1:
            raise InputError(f"Cov takes numbers or vectors, and {each} is neither")
    return matrix(shape(x)[0], shape(y or x)[0])


def _variance_type(x: Expr) -> Type:
    if is_matrix(x):
        raise InputError(f"{x} is not a number: write Cov({x}) for its covariance matrix")
    return scalars(x)


def _average(name: str, averaged: Callable[..., Sequence[Expr]], **known: object) -> Operator:
    def requires(*args: Expr) -> list[Expr]:
        own = [make("has_mean", x) for x in averaged(*args) if x.type.random]
        return [*required(*args), *own]

    return Operator(name=name, averages=True, domain=defined, requires=requires, **known)  # type: ignore[arg-type]


def _predicate(name: str, most: int = 1, **known: object) -> Operator:
    return Operator(name=name, arity=(1, most), averages=True, result=lambda *_: TRUTH, **known)  # type: ignore[arg-type]


def _product_moments(x: Expr, y: Expr | None = None) -> list[Expr]:
    return [x, y or x, outer(x, y or x)]


define(
    _average("E", lambda x: [x], result=lambda x: matrix(*shape(x))),
    _average("Var", lambda x: [x, x**2], result=_variance_type),
    _average("Cov", _product_moments, arity=(1, 2), result=_covariance_type),
    _average(
        "P",
        lambda event: [],
        synonyms=("Pr",),
        result=lambda event: truths(event) and REAL,
        range=Interval.of(0, 1),
    ),
    Operator(name="independent", arity=(2, 20), averages=True, result=lambda *_: TRUTH),
    _predicate("has_mean"),
    _predicate("is_iid"),
    _predicate("is_independent"),  # of the terms of a sequence
    _predicate("is_apart", 1000),  # the first is independent of all the others together
    _predicate("is_open"),  # every mean that is taken of it is assumed to exist
    _predicate("is_driven", 3),  # x, z, c: x[t] is made of z up to z[t + c], and of other noise
    # Said of a sequence, a law is that of each term.
    *(_predicate(op, 3, whole=(1,) * (name == "binomial")) for op, name in LAW_FACTS.items()),
)


def _named(name: str) -> Callable[..., Declaration]:
    law = LAWS[name]

    def declare(*parameters: Expr) -> Declaration:
        if len(parameters) != len(law.parameters.split()):
            form = ", ".join(law.parameters.split())
            raise InputError(f"the law {name} is written {name}{f'({form})' * bool(form)}")
        if any(p.type.random for p in parameters):
            raise InputError(
                f"a parameter of {name} is random: define the variable from ones with fixed laws, "
                'as in --let "Z ~ normal(0, 1); X = M + Z"'
            )
        if name == "normal" and any(map(is_matrix, parameters)):
            return _gaussian(*parameters)
        if name == "normal" and "I" in parameters[1].free:
            raise InputError("nothing shows the size of I here: write eye(n)")
        scalars(*parameters)
        ranges = conjuncts(Named(name, parameters).formula(law.ranges))
        type = (INTEGER if law.whole else REAL)._replace(random=True)
        return type, lambda x: [*ranges, make(f"has_{name}_law", x, *parameters)]

    return declare


def _gaussian(m: Expr, v: Expr) -> Declaration:
    v = sized(v, shape(m)[0]) if is_matrix(m) and is_matrix(v) else v
    m = make("zeros", square(v), 1) if m.value == 0 else m
    if not is_matrix(v) or m.type.shape != matrix(square(v)).shape:
        raise InputError(
            "a Gaussian vector has a vector for its mean and a matrix for its variance"
        )
    type = matrix(square(v))._replace(random=True)
    return type, lambda x: [v >= 0, make("has_normal_law", x, m, v)]


def _random(of: Declaration = (REAL, lambda _: [])) -> Declaration:
    type, facts = of
    if type.kind == "function":
        raise InputError("a function cannot be random")
    entry = type.entry and type.entry._replace(random=True)
    return type._replace(random=True, entry=entry), facts


def _sequence(predicate: str) -> Callable[..., Declaration]:
    def declare(law: Declaration = (REAL, lambda _: [])) -> Declaration:
        if law[0].entry:
            raise InputError("the terms of a random sequence are numbers, vectors or matrices")
        type, each = DECLARATIONS["sequence"](_random(law))

        def facts(x: Expr) -> list[Expr]:
            *ranges, last = law[1](make("index", x, 1)) or [x]
            if last.op in LAW_FACTS:
                return [*ranges, make("is_iid", x), make(last.op, x, *last.args[1:])]
            return [make(predicate, x), *each(x)]

        return type, facts

    return declare


DECLARATIONS.update(
    {name: _named(name) for name in LAWS},
    random=_random,
    iid=_sequence("is_iid"),
    independent=_sequence("is_independent"),
)


def implied(
    symbols: Mapping[str, Expr],
    declared: Sequence[Expr],
    assumed: Sequence[Expr],
    rules: Mapping[str, Recurrence],
) -> list[Expr]:
    """What the declarations of random variables say together.

    A variable with a named law is independent of all others, unless a fact or a recurrence ties
    it to one whose law is open. Independent sequences are independent of each other. An open law
    has every mean that is taken, unless a fact speaks of all its tails.
    """
    random = [x for x in symbols.values() if x.type.random]
    named = [fact.args[0] for fact in declared if fact.op in LAW_FACTS]
    if twice := [x for x in named if named.count(x) > 1]:
        raise InputError(f"{twice[0]} is given two laws")
    own = {*named, *(fact.args[0] for fact in declared if fact.op in ("is_iid", "is_independent"))}
    if both := [x for x in own if x.name in rules]:
        raise InputError(f"{both[0]} is given both a law and a recurrence")
    loose = {x.name for x in random if x not in own}
    ties = [*assumed, *(fact for rule in rules.values() for fact in rule.facts)]
    tied = {name for f in ties if f.free & loose and f.op != "independent" for name in f.free}
    tails = {name for fact in assumed if _bounds_all_tails(fact) for name in fact.free}
    found = [make("is_open", x) for x in random if x not in named and x.name not in tails]
    for x in (x for x in random if x in own):
        alone = x in named and x.name not in tied
        if others := [y for y in random if y != x and (alone or y in own)]:
            found.append(make("is_apart", x, *others))
    return found + _driven([rule for rule in rules.values() if rule.sequence.type.random], own)


def _bounds_all_tails(fact: Expr) -> bool:
    """Whether a quantified variable stands in a probability, other than as an index."""
    bound = {part.args[1] for part in subtrees(fact) if part.op == "forall"}
    events = [part for part in subtrees(fact) if part.op == "P"]
    return any(p.op != "index" and not bound.isdisjoint(p.args) for p in subtrees(*events))


def _driven(rules: Sequence[Recurrence], noise: Collection[Expr]) -> list[Expr]:
    """How far recurrences look ahead in the sequences of noise, if they start from fixed values."""
    sequences, reach = [rule.sequence for rule in rules], dict[Expr, Expr]()
    for rule in rules:
        starts = [rule.initial.get(i) for i in range(rule.first)]
        if not rule.step or not all(start and not start.type.random for start in starts):
            return []
        for part in subtrees(rule.step):
            if part.operator.binds or part.operator.averages:
                return []
            if part.op == "symbol" and part.type.random and part not in (*noise, *sequences):
                return []
            if part.op == "index" and part.type.random:
                x, index = part.args
                lead = substitute(index, {rule.variable.name: ZERO})
                terms = index.args if index.op == "add" else (index,)
                if lead.value is None or [t for t in terms if t.free] != [rule.variable]:
                    return []
                if x in sequences and lead.value >= 0:
                    return []
                if x in noise:
                    reach[x] = max(reach.get(x, lead), lead, key=lambda n: n.value or 0)
    return [make("is_driven", x, z, lead) for x in sequences for z, lead in reach.items()]
