"""The normal form of a matrix of any size: a sum of words in letters that do not commute.

A letter is a matrix that no law takes apart, or its transpose. The coefficients are normal forms of
the scalar `Algebra`. Where a word passes twice through the size 1, as x y^T z does, the number
between is an atom of that algebra, and so is the trace of a word.

An equation among the facts becomes a rule that rewrites its leading word. So a normal form has the
value of its tree wherever the facts hold, though two equal matrices may have different ones.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import TypeAlias

from .._base.budget import spend
from .._expr.arithmetic import ONE, infinite
from .._expr.logic import ANY, Signs
from .._expr.shapes import is_matrix, shape
from .._expr.tree import Expr, alike, exposed, make, substitute, symbol
from .algebra import Algebra
from .polynomials import Quotient
from .signs import AT_LEAST_0, POSITIVE, ZERO, times

Word: TypeAlias = tuple[int, ...]  # 2k is the letter k, and 2k + 1 its transpose; () is I
Form: TypeAlias = dict[Word, Quotient]
# How an operator whose value is a matrix is taken apart. None makes the tree a letter.
MATRIX_LAWS: dict[str, Callable[["Words", Expr], Form | None]] = {}

# And the trace of a word, from its letters.
TRACE_LAWS: list[Callable[["Words", list[Expr]], Quotient | None]] = []


def words(algebra: Algebra) -> "Words":
    """The normal forms of matrices under the algebra's facts."""
    found = algebra.extensions.get(Words)
    if not isinstance(found, Words):
        found = algebra.extensions[Words] = Words(algebra)
    return found


class Words:
    """Call it on a matrix, or on a number, for its normal form."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra, self.one = algebra, algebra.constant(1)
        self.letters: list[Expr] = []  # by number, so each is followed by its transpose
        self.symmetric: set[int] = set()
        self.diagonal: list[Expr] = []
        self.definite: dict[int, Signs] = {}  # of the eigenvalues of some symmetric letters
        self.ordered: list[tuple[Expr, Signs]] = []  # and of other matrices, by the facts
        self.rules: dict[Word, Form] = {}
        self.unused: list[Form] = []  # equations whose leading coefficient may be 0
        self.seen: list[Expr] = []  # the matrices that stand for all that equal them
        self._numbers: dict[Hashable, int] = {}
        self._expanded: dict[Expr, Form] = {}
        self._earlier: dict[Expr, Form] = {}
        self._forms: dict[Expr, Form] = {}
        self._reduced: dict[Word, Form] = {}
        self._traces: dict[Word, Quotient] = {}

    def __call__(self, expr: Expr) -> Form:
        if expr not in self._forms:
            self._forms[expr] = self.reduced(self.expanded(expr))
        return self._forms[expr]

    def expanded(self, expr: Expr) -> Form:
        """Multiplied out, with no rule used yet: so the order of the brackets does not matter."""
        if not is_matrix(expr):
            return self.sum([((), self.algebra(expr))])
        if expr not in self._expanded:
            spend(4)
            if expr in self._earlier:  # Its laws compare it with other trees, which may hold it.
                self._expanded[expr] = self._earlier[expr]
            found = MATRIX_LAWS[expr.op](self, expr) if expr.op in MATRIX_LAWS else None
            self._expanded[expr] = self.lone(expr) if found is None else found
        return self._expanded[expr]

    def letter(self, expr: Expr) -> int:
        """Trees whose arguments are equal share one."""
        outer = exposed(expr)
        inner = expr.args[: len(expr.args) - len(outer)]
        if expr.operator.binds:
            inner = (substitute(inner[0], {inner[1].name: symbol("`", inner[1].type)}),)
        key = (expr.op, expr.name, shape(expr), *map(alike, inner), *map(self.standard, outer))
        if key not in self._numbers:
            self._numbers[key] = len(self.letters)
            self.letters += [expr, make("transpose", expr)]
        return self._numbers[key]

    def lone(self, expr: Expr) -> Form:
        return {(self.letter(expr),): self.one}

    def standard(self, expr: Expr) -> Expr:
        """The first tree that was seen to have the same value."""
        if not is_matrix(expr):
            plain = expr.type.is_scalar and not infinite(expr)
            return self.algebra.tree(self.algebra(expr)) if plain else alike(expr)
        self(expr)
        found = next((other for other in self.seen if self.equal(expr, other)), None)
        self.seen += [expr] * (found is None)
        return found or expr

    def equal(self, a: Expr, b: Expr) -> bool:
        spend(1)
        return a == b or (shape(a) == shape(b) and not self.minus(self(a), self(b)))

    def rows(self, letter: int) -> Expr:
        return self.letters[letter].type.shape[0]

    def columns(self, letter: int) -> Expr:
        return self.letters[letter].type.shape[1]

    def size(self, n: Expr) -> Expr:
        """Outside the domain, where a size is below 1, it is taken for 1."""
        return n if self.algebra.holds(n >= 1) else make("max", n, 1)

    def sum(self, parts: Iterable[tuple[Word, Quotient]]) -> Form:
        found: Form = {}
        for word, c in parts:
            spend(0.3)
            found[word] = self.algebra.sum(found[word], c) if word in found else c
        return {word: c for word, c in found.items() if not c.top.is_zero()}

    def minus(self, a: Form, b: Form) -> Form:
        """Without the words whose coefficients are evidently 0."""
        found = self.sum([*a.items(), *((w, self.algebra.scaled(c, -1)) for w, c in b.items())])
        return {word: c for word, c in found.items() if self.algebra.sign(c) != ZERO}

    def scaled(self, form: Form, scale: Quotient) -> Form:
        return self.sum((word, self._product(scale, c)) for word, c in form.items())

    def _product(self, a: Quotient, b: Quotient) -> Quotient:
        return b if a is self.one else a if b is self.one else self.algebra.product(a, b)

    def product(self, *forms: Form) -> Form:
        def twofold(a: Form, b: Form) -> Form:
            spend(len(a) * len(b) / 2)
            return self.sum(
                self._contracted(u + v, self._product(c, d))
                for u, c in a.items()
                for v, d in b.items()
            )

        return reduce(twofold, forms) if forms else {(): self.one}

    def _contracted(self, word: Word, c: Quotient) -> tuple[Word, Quotient]:
        cuts = [i for i, letter in enumerate(word) if self.rows(letter).value == 1]
        cuts += [len(word)] * bool(word and self.columns(word[-1]).value == 1)
        for start, end in pairwise(cuts):
            c = self._product(c, self._trace(word[start:end], ONE))
        return word[: cuts[0]] + word[cuts[-1] :] if cuts else word, c

    def flipped(self, word: Word) -> Word:
        return tuple(k & ~1 if k & ~1 in self.symmetric else k ^ 1 for k in reversed(word))

    def transposed(self, form: Form) -> Form:
        return self.sum((self.flipped(word), c) for word, c in form.items())

    def order(self, word: Word) -> tuple[int, int, Word]:
        """Vectors count for less, since a word that ends in one may lose it to a number."""
        return sum(ONE not in self.letters[k].type.shape for k in word), len(word), word

    def relate(self, zero: Form, solve_for: Word | None = None) -> None:
        """Learn that a form is 0. `solve_for` is a letter that stands in no other of its words."""
        waiting = [self.transposed(zero), zero]
        while waiting:
            spend(5)
            if not (form := self.minus(self.reduced(waiting.pop()), {})):
                continue
            lead = max(form, key=self.order)
            if solve_for and {k | 1 for w in form if w != solve_for for k in w}.isdisjoint(
                k | 1 for k in solve_for
            ):
                lead = solve_for if solve_for in form else lead
            solve_for = solve_for and self.flipped(solve_for)
            if not lead or 0 in self.algebra.sign(form[lead]):
                self.unused.append(form)
                continue
            scale = self.algebra.scaled(self.algebra.power(form.pop(lead), -1), -1)
            for old, tail in list(self.rules.items()):
                # A letter that is solved for may be replaced by words that are higher in the order.
                stale = [old, *(tail if len(lead) == 1 < len(old) else ())]
                if any(lead == w[i : i + len(lead)] for w in stale for i in range(len(w))):
                    waiting.insert(0, self.minus({old: self.one}, self.rules.pop(old)))
            self.rules[lead] = tail = self.scaled(form, scale)
            if len(lead) == 1 and lead[0] & 1 and tail == {(lead[0] - 1,): self.one}:
                self.symmetric.add(lead[0] - 1)
            for cache in self._forms, self._reduced, self._traces:
                cache.clear()

    def forget(self) -> None:
        """The numbers and letters that were made before a fact came have not gained by it."""
        self._earlier |= self._expanded
        for cache in self._expanded, self._forms, self._traces:
            cache.clear()

    def _rewritten(self, word: Word, most: int | None = None) -> list[tuple[Word, Quotient]] | None:
        """After one use of a rule, whose leading word has at most so many letters."""
        spend(0.5 + len(word) ** 2 / 30)
        for length in range(1, (most or len(word)) + 1):
            for i in range(len(word) - length + 1):
                if (tail := self.rules.get(word[i : i + length])) is not None:
                    return [(word[:i] + w + word[i + length :], c) for w, c in tail.items()]
        return None

    def reduced(self, form: Form) -> Form:
        for word in form if self.rules else ():
            if word not in self._reduced:
                step = self._rewritten(word)
                self._reduced[word] = (
                    {word: self.one}
                    if step is None
                    else self.reduced(self.sum(self._contracted(*each) for each in step))
                )
        return self.sum(
            (w, self._product(c, d))
            for word, c in form.items()
            for w, d in self._reduced.get(word, {word: self.one}).items()
        )

    def trace(self, form: Form, size: Expr) -> Quotient:
        each = (self._product(c, self._trace(word, size)) for word, c in form.items())
        return self.algebra.sum(*each)

    def _turns(self, word: Word) -> Iterator[Word]:
        """The words that have the same trace. A number x^T A y is not turned."""
        for each in word, self.flipped(word):
            turns = [each[i:] + each[:i] for i in range(len(each))]
            yield from [w for w in turns if self.rows(w[0]).value == 1] or turns or [()]

    def _trace(self, word: Word, size: Expr) -> Quotient:
        if not word:
            return self.algebra(self.size(size))
        if word not in self._traces:
            spend(2 + len(word))
            self._traces[word] = self._new_trace(word, size)
        return self._traces[word]

    def _new_trace(self, word: Word, size: Expr) -> Quotient:
        algebra = self.algebra
        if (step := self._rewritten(word, 1)) is not None:
            return self.trace(self.sum(step), size)
        turns = sorted(self._turns(word), key=self.order)
        if sum(self.rows(k).value == 1 for k in word) > 1:
            return self._contracted(turns[0], self.one)[1]
        for turn in turns if self.rules else ():
            if (step := self._rewritten(turn)) is not None:
                # It must come down in the order. It may meet itself, as tr(A) = tr(-A) does.
                form = self.sum((min(self._turns(w), key=self.order), c) for w, c in step)
                own = algebra.sum(
                    self.one, algebra.scaled(form.pop(turns[0], algebra.constant(0)), -1)
                )
                if own.constant and all(self.order(w) < self.order(turns[0]) for w in form):
                    return algebra.scaled(self.trace(form, self.rows(turn[0])), 1 / own.constant)
        tree = self.word_tree(turns[0], size)
        if [self.letters[k & ~1].op for k in word] == ["ones"] * 2 and not is_matrix(tree):
            return algebra(self.size(self.columns(turns[0][0])))
        for each in TRACE_LAWS:
            if value := each(self, [self.letters[k] for k in turns[0]]):
                return value
        atom = algebra.atom(make("tr", tree) if is_matrix(tree) else tree)
        for turn in turns if len(word) <= 8 else turns[:1]:
            # The trace of a product of two matrices with signs has the product of their signs.
            for cut in range(len(turn) if is_matrix(tree) else 1):
                signs = times(self.word_signs(turn[:cut]), self.word_signs(turn[cut:]))
                if signs != ANY:
                    algebra.note(atom, signs)
        x, middle = turns[0][-1:], turns[0][1:-1]
        if (
            turns[0][:1] == self.flipped(x)
            and middle
            and self.word_signs(middle) == POSITIVE
            and not is_matrix(tree)
            and (index := algebra.index(atom.top)) is not None
        ):
            algebra.evidence.same_sign[index] = self._trace(self.flipped(x) + x, ONE).top
        return atom

    def word_signs(self, word: Word) -> Signs:
        """Those of the eigenvalues, if it is evidently symmetric; `ANY` says nothing."""
        if word != self.flipped(word):
            return ANY
        middle = self.definite.get(word[len(word) // 2], ANY) if len(word) % 2 else POSITIVE
        outer = word[: len(word) // 2]
        is_regular = all(self.definite.get(k) == POSITIVE for k in outer)
        return middle if is_regular else times(middle, AT_LEAST_0)

    def word_tree(self, word: Word, size: Expr) -> Expr:
        return make("mul", *(self.letters[k] for k in word)) if word else make("identity", size)

    def tree(self, form: Form, rows: Expr, columns: Expr) -> Expr:
        """A tree of this shape that has this normal form."""
        if rows == columns == ONE:
            return self.algebra.tree(form.get((), self.algebra.constant(0)))
        parts = [self.algebra.tree(c) * self.word_tree(word, rows) for word, c in form.items()]
        return make("add", *parts) if parts else make("zeros", rows, columns)
