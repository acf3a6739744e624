"""Products of random sums and vectors, multiplied out, and their means by Isserlis' pairings."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from .._base.budget import spend
from .._expr.arithmetic import ONE, infinite
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, make, substitute

Word = tuple[Expr, ...]  # a product of matrices
Range = tuple[Expr, Expr, Expr]  # a variable and its bounds
_MOST_POWER = 8


class Term(NamedTuple):
    """The sum, over some ranges, of numbers times traces of words times one more word."""

    ranges: tuple[Range, ...] = ()
    numbers: tuple[Expr, ...] = ()
    traces: tuple[Word, ...] = ()
    word: Word = ()

    def times(self, other: "Term") -> "Term":
        spend(1)
        return Term(*(a + b for a, b in zip(self, other, strict=True)))  # type: ignore[arg-type]

    def closed(self) -> "Term":
        return self._replace(traces=(*self.traces, self.word), word=())

    @property
    def letters(self) -> list[Expr]:
        return [letter for word in (*self.traces, self.word) for letter in word]

    def at(self, k: Expr, value: Expr) -> "Term":
        return self._mapped(lambda part: substitute(part, {k.name: value}))

    def with_letter(self, letter: Expr, value: Expr) -> "Term":
        new = {letter: value, make("transpose", letter): make("transpose", value)}
        return self._mapped(lambda part: new.get(part, part))

    def _mapped(self, change: Callable[[Expr], Expr]) -> "Term":
        ranges = tuple((k, change(low), change(high)) for k, low, high in self.ranges)
        numbers, word, *traces = (
            tuple(map(change, w)) for w in (self.numbers, self.word, *self.traces)
        )
        return Term(ranges, numbers, tuple(traces), word)

    @property
    def summand(self) -> Expr:
        return make("mul", *self.numbers, *map(_trace, self.traces), _joined(self.word))


def _joined(word: Sequence[Expr]) -> Expr:
    return reduce(lambda a, b: a * b, word, ONE)


def _trace(word: Sequence[Expr]) -> Expr:
    whole = _joined(word)
    return make("tr", whole) if is_matrix(whole) else whole


def flipped(word: Word) -> Word:
    return tuple(a.args[0] if a.op == "transpose" else make("transpose", a) for a in word[::-1])


def plain(letter: Expr) -> Expr:
    return letter.args[0] if letter.op == "transpose" else letter


def _factors(expr: Expr) -> Sequence[Expr]:
    """Those of a power or a squared norm."""
    base, exponent = expr.args
    if exponent.value not in range(1, _MOST_POWER + 1):
        return ()
    count = int(exponent.value or 0)
    is_vector = base.op == "norm" and len(base.args) == 1 and shape(base.args[0])[1] == ONE
    if (is_vector or base.op == "fro") and count % 2 == 0:
        return [make("dot", base.args[0], base.args[0])] * (count // 2)
    return [base] * count


def spreads(expr: Expr) -> bool:
    """Whether it is a polynomial in which a random sum or a random matrix stands."""
    if not expr.type.random:
        return False
    if expr.op == "sum":
        return not any(end.type.random or infinite(end) for end in expr.args[2:])
    if is_matrix(expr) or expr.op in ("matmul", "dot", "tr"):
        return True
    parts = _factors(expr) if expr.op == "pow" else expr.args if expr.op in ("add", "mul") else ()
    return any(map(spreads, parts))


def multiplied_out(expr: Expr, new: Callable[[Expr], Expr]) -> list[Term]:
    """`new` gives a variable that is nowhere in use."""

    def each(parts: Sequence[Expr]) -> list[Term]:
        factors = [multiplied_out(part, new) for part in parts]
        return [reduce(Term.times, choice) for choice in product(*factors)]

    op, args = expr.op if spreads(expr) else "", expr.args
    if op == "add":
        return [term for arg in args for term in multiplied_out(arg, new)]
    if op == "sum":
        k = new(args[1])
        inner = multiplied_out(substitute(args[0], {args[1].name: k}), new)
        return [Term(((k, args[2], args[3]),)).times(term) for term in inner]
    if op in ("pow", "matpow") and _factors(expr):
        return each(_factors(expr))
    if op == "transpose":
        return [term._replace(word=flipped(term.word)) for term in each(args)]
    if op in ("mul", "matmul", "dot", "tr"):
        found = each([make("transpose", args[0]), args[1]] if op == "dot" else args)
        return [term.closed() if term.word and not is_matrix(expr) else term for term in found]
    return [Term(word=(expr,)) if is_matrix(expr) else Term(numbers=(expr,))]


# An end of a stretch of fixed matrices: the place of a random vector, or one of these.
_UNIT, _LEFT, _RIGHT = -1, -2, -3
Stretch = tuple[int, Word, int]


def _cut(term: Term) -> tuple[list[Expr], list[Stretch], list[Expr]]:
    """The random vectors, the stretches between them, and the traces in which there is none."""
    vectors: list[Expr] = []
    stretches: list[Stretch] = []
    fixed = [_trace(word) for word in term.traces if not any(a.type.random for a in word)]
    for word, is_open in [*((word, False) for word in term.traces), (term.word, True)]:
        own: list[Stretch] = []
        start, passed = _LEFT, []
        for letter in word:
            if not letter.type.random:
                passed.append(letter)
                continue
            ends = (len(vectors), _UNIT)[:: 1 if letter == plain(letter) else -1]
            own.append((start, tuple(passed), ends[0]))
            vectors.append(plain(letter))
            start, passed = ends[1], []
        if is_open:
            own.append((start, tuple(passed), _RIGHT))
        elif own:
            own[0] = start, (*passed, *own[0][1]), own[0][2]
        stretches += own
    return vectors, stretches, fixed


def _pairings(
    places: Sequence[int], paired: Callable[[int, int], bool]
) -> Iterator[dict[int, int]]:
    """Each place goes with another, or with itself if it stands for its mean."""
    if not places:
        yield {}
    for other in places:
        if paired(places[0], other):
            for rest in _pairings([p for p in places[1:] if p != other], paired):
                spend(2)
                yield {places[0]: other, other: places[0], **rest}


def contracted(
    term: Term, mean: Callable[[Expr], Expr], covariance: Callable[[Expr, Expr], Expr | None]
) -> list[Expr]:
    """Terms that add up to the mean of the words, if no cumulant beyond the second is needed."""
    vectors, stretches, fixed = _cut(term)
    means = list(map(mean, vectors))
    links = [[covariance(u, v) for v in vectors] for u in vectors]

    def paired(i: int, j: int) -> bool:
        return means[i].op != "zeros" if i == j else links[i][j] is not None

    def walked(pairs: dict[int, int]) -> Expr:
        left = list(stretches)

        def taken(end: int) -> tuple[Word, int]:
            start, word, stop = left.pop(next(i for i, s in enumerate(left) if end in (s[0], s[2])))
            return (word, stop) if start == end else (flipped(word), start)

        def path(start: int) -> tuple[Word, int]:
            word, end = taken(start)
            while end >= 0 and pairs[end] != end:
                word += (links[end][pairs[end]],)  # type: ignore[operator]
                if pairs[end] == start:
                    break
                more, end = taken(pairs[end])
                word += more
            if start >= 0 and pairs[start] == start:
                word = flipped((means[start],)) + word
            return (*word, means[end]) if end >= 0 and pairs[end] == end else word, end

        word, end = path(_LEFT)
        row = () if end == _RIGHT else flipped(path(_RIGHT)[0])
        traces = []
        while left:
            ends = [end for start, _, stop in left for end in (start, stop)]
            loose = [end for end in ends if end == _UNIT or pairs[end] == end]
            traces.append(_trace(path((loose or ends)[0])[0]))
        return make("mul", *fixed, *traces, _joined(word + row))

    return list(map(walked, _pairings(range(len(vectors)), paired)))
