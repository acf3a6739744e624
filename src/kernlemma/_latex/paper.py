"""The displays of a paper that `% kl: check` marks, each with the hypotheses in force there."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, product

from .._base.budget import within
from .._base.errors import InputError
from .._expr.statement import Source, read
from .._expr.syntax import parse
from .chains import Chain, chains, nodes_of
from .context import Context, context_of, declared
from .document import Document, Formula, Mark
from .grammar import Reader
from .hints import Hints
from .hypotheses import Hypotheses, names_of
from .layout import Node
from .statement import plain_declarations, plain_facts, plain_limits, plain_names
from .steps import Link, Readings, chained, links, readings
from .terms import names_in
from .tokens import Token, Unreadable, tokenize
from .undeclared import as_arrays

_MOST_GUESSES = 8  # of missing declarations, for one step
_MOST_FITTINGS = 32
_MARK_WORK = 100_000


@dataclass(frozen=True)
class Relation:
    """One step of a display: its readings, or else why it has none."""

    number: int
    token: Token
    readings: Readings | None = None
    problem: str = ""


@dataclass(frozen=True)
class Display:
    id: str
    formula: Formula
    given: Hypotheses
    document: Document
    hints: Hints

    @cached_property
    def _chains(self) -> list[Chain]:
        return chains(self.formula.tokens, self.formula.environment)

    @cached_property
    def _whole(self) -> list[Node]:
        return nodes_of(self._chains)

    def _readings(self, link: Link, given: Hypotheses) -> Readings:
        found = readings(given.context, self._whole, link.source)
        read(given.around(found.usual))
        return found

    @cached_property
    def relations(self) -> list[Relation]:
        def failure(error: InputError, number: int, otherwise: Token) -> Relation:
            token = getattr(error, "token", None)
            token = token if token and token.file else otherwise
            return Relation(number, token, problem=in_marks(error))

        def relation(link: Link) -> Relation:
            try:
                return Relation(link.number, link.sign.token, self._readings(link, self.given))
            except InputError as error:
                return failure(error, link.number, link.sign.token)

        try:
            if not (claimed := links(self._chains)):
                raise Unreadable("it claims nothing; a definition goes in `% kl: let`")
        except Unreadable as error:
            return [failure(error, 1, self.formula.start)]
        return [*map(relation, claimed)]

    @cached_property
    def missing(self) -> list[str]:
        """The declarations that are probably meant. Each is supposed in turn, to find the next."""
        given, found = self.given, dict[str, str]()
        with suppress(InputError):
            for link in links(self._chains):
                for _ in range(_MOST_GUESSES):
                    guess = {declared(text).names[0]: text for text in self._guess(link, given)}
                    if found | guess == found:
                        break
                    given = self.given.declaring([*(found | guess).values()])
                    context_of(given.let)  # A guess that cannot be declared ends the search.
                    found |= guess
        return self._fitted([*found.values()])

    def _guess(self, link: Link, given: Hypotheses) -> list[str]:
        """What the paper says of a name comes before what its use suggests."""
        try:
            self._readings(link, given)
            return []
        except Unreadable as error:
            guesses = error.guesses
        except InputError:  # The shapes do not agree.
            usual = readings(given.context, self._whole, link.source).usual
            free = names_of(usual.statement) - {*given.context.kinds, *given.context.lengths, "I"}
            unknown = [name for name in names_in(usual.statement) if name in free]
            guesses = as_arrays(given.context, unknown) if given.context.lengths else []
        names = [declared(text).names[0] for text in guesses]
        said = self.hints.declarations(names, self.formula, given)
        said = [each for each in said if not each.endswith(("positive", "negative"))]
        with suppress(InputError):  # The paper may have used the letter for something else.
            kinds, meant = given.declaring(said).context, given.declaring(guesses).context
            if said and all(_suits(name, kinds, meant) for name in names):
                return said
        return guesses

    def _fitted(self, guesses: list[str]) -> list[str]:
        """The same, with sizes under which the shapes agree, if there are any."""
        with suppress(InputError):
            sizes = self.given.declaring(guesses).context.lengths
            options = (dict.fromkeys([text, *_resized(text, sizes)]) for text in guesses)
            for choice in islice(product(*options), _MOST_FITTINGS):
                with suppress(InputError):
                    for link in links(self._chains):
                        self._readings(link, self.given.declaring(choice))
                    return list(choice)
        return guesses

    @property
    def reading(self) -> str:
        """All that could be read, as a chain where its steps form one."""
        if not any(each.readings for each in self.relations):
            return ""
        pairs = zip(links(self._chains), self.relations, strict=True)
        readable = [link for link, each in pairs if each.readings]
        found = [each.readings.usual for each in self.relations if each.readings]
        facts = dict.fromkeys(fact for step in found for fact in (*step.assume, *step.limit))
        text = chained(Reader(self.given.context, self._whole), readable)
        return text + f", given {', '.join(facts)}" * bool(facts)


def _resized(declaration: str, sizes: Sequence[str]) -> Iterator[str]:
    if found := re.fullmatch(r"(\w+: (?:sequence\()?(vector|matrix)\()[\w, ]+(\)+)", declaration):
        for shape in product(sizes, repeat=1 + (found[2] == "matrix")):
            yield found[1] + ", ".join(shape) + found[3]


def _suits(name: str, said: Context, guessed: Context) -> bool:
    """Whether what the paper says of a name allows the use that the display makes of it."""
    kind, wanted = said.kinds.get(name), guessed.kinds.get(name)
    if kind is None or name in guessed.random:
        return kind is None or name in said.random
    return kind == wanted or (name in said.sizes and wanted not in ("function", "scalar"))


def displays(path: str) -> list[Display]:
    document, hints = Document(path), Hints()
    given, outer = Hypotheses(), list[Hypotheses]()
    found: dict[str, Display] = {}
    check: Mark | None = None
    for item in document:
        if isinstance(item, Formula):
            hints.formulas.append(item)
            if check and item.environment:
                id = _id(item, found)
                found[id], check = Display(id, item, given, document, hints), None
        elif item.verb == "begin":
            outer.append(given)
        elif item.verb == "end":
            given = outer.pop().after(given, item.token.place)
        elif item.verb != "check":
            with _blaming(item):
                if not (new := within(_MARK_WORK, partial(_obeyed, item, given, document))):
                    raise InputError("with the definitions put in, its formulas are too large")
                given = new
        elif check:
            break
        else:
            check = item
    if check:
        raise InputError(f"{check.token.place}: no display follows this `% kl: check`")
    if not found:
        raise InputError(
            f"{path} has no marks: write `% kl: check` on the line before a display, and declare "
            f"its symbols as in `% kl: let x: positive`; or try `kernlemma lint {path}`"
        )
    return list(found.values())


def _id(formula: Formula, taken: dict[str, Display]) -> str:
    place = formula.start.place
    ids = (formula.label, place, *(f"{place}/{count}" for count in range(2, len(taken) + 2)))
    return next(id for id in ids if id and id.isprintable() and id not in taken)


def in_marks(message: object) -> str:
    """The message, with its remedies as marks."""
    text = re.sub(r'--(let|assume|limit) "([^"]*)"', r"`% kl: \1 \2`", str(message))
    return re.sub(r"--(let|assume|limit|uniform)\b", r"`% kl: \1`", text)


@contextmanager
def _blaming(mark: Mark) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        missing = getattr(error, "declaration", "")
        hint = f": add `% kl: let {missing}` before it" * bool(missing)
        raise InputError(f"{mark.token.place}: {in_marks(error)}{hint}") from None


def _obeyed(mark: Mark, given: Hypotheses, document: Document) -> Hypotheses:
    def tokens(text: str) -> list[Token]:
        return document.macros.expanded([*tokenize(text, mark.token.file, mark.token.line)])

    texts: Sequence[str] = [mark.text]
    if mark.verb == "let":
        texts = plain_declarations(texts, given.let, tokens)
        given = given.declaring(texts, mark.token.place)
        scope = given.context.scope
        for each in map(declared, texts):
            if each.kind == "definition" and each.left and not each.left.parts:
                scope(each.left)
        if any(declared(text).kind == "rule" for text in texts):
            read(Source("0 = 0", given.let))
    elif mark.verb == "assume":
        texts = plain_facts(texts, given.context, tokens)
        read(given.around(Source("0 = 0", assume=tuple(texts))))
        given = replace(given, assume=(*given.assume, *texts))
    elif mark.verb == "limit":
        limits, sides = plain_limits(texts, given.context, tokens)
        for limit in (part.strip() for text in limits for part in re.split("[,;]", text)):
            read(Source("0 = O(1)", limit=(limit,)))
            name = parse(limit).parts[0].text
            given = given.moving(limit, *(side for side in sides if side.split()[0] == name))
    else:
        given = replace(given, uniform=(*given.uniform, *plain_names(texts, tokens)))
    return given
