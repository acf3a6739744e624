"""A statement that is pasted from a paper, with its declarations, facts and limits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace

from .._base.errors import InputError
from .._expr.statement import Source, pieces
from .._expr.syntax import NAME, parse, spelling, split_at_relations
from . import declarations, is_latex
from . import symbols as tex
from .chains import Chain, chains, nodes_of
from .context import Context, Declared, context_of, declared
from .grammar import Reader
from .macros import MAX_FORMULA, Macros
from .steps import Readings, joined, links, readings
from .tokens import Token, Unreadable, tokenize

Tokenizer = Callable[[str], list[Token]]
_DELIMITERS = ("$", r"\[", r"\]", r"\(", r"\)")


def translated(parts: Sequence[str], glue: str, given: Source) -> Readings:
    """The parts are the sides of an equation, the steps of a derivation, or one statement."""
    macros = Macros()

    def tokens(text: str) -> list[Token]:
        if len(text) > MAX_FORMULA:
            raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_FORMULA}")
        return macros.expanded(list(tokenize(text)), defining=True)

    with _hinting():
        typed = {part: tokens(part) for part in parts if is_latex(part)}
        let = tuple(plain_declarations(given.let, (), tokens))
        assume = plain_facts(given.assume, context_of(let), tokens)
        limit, sides = plain_limits(given.limit, context_of(let), tokens)
        uniform = plain_names(given.uniform, tokens)
        rest = Source(glue.join(parts), let, (*assume, *sides), tuple(limit), tuple(uniform))
        if not typed:
            return Readings(rest)
        letters = {token.text for each in typed.values() for token in each}
        typed |= {p: tokens(p) for p in parts if p not in typed and _is_typeset(p, rest, letters)}
        found = {part: _chains(each) for part, each in typed.items()}

        def written(reader: Reader) -> Source:
            pairs = [_written(reader, found[p]) if p in found else (p, ()) for p in parts]
            facts = (*rest.assume, *(fact for _, own in pairs for fact in own))
            text, limit = (
                glue.join(text for text, _ in pairs),
                tuple(dict.fromkeys([*rest.limit, *reader.limits])),
            )
            return replace(rest, statement=text, assume=facts, limit=limit)

        whole = nodes_of(chain for each in found.values() for chain in each)
        return readings(context_of(rest.let, rest.assume), whole, written)


def _is_typeset(part: str, given: Source, letters: Set[str]) -> bool:
    """Beside LaTeX, a step such as `= 2ab` is LaTeX too, though it has no backslash."""
    scope = context_of(given.let).scope
    try:
        terms = [term for terms, _ in split_at_relations(part) for term in terms if term]
        names = {name for term in terms for name in scope(parse(term)).free} - {*scope.symbols}
    except InputError:
        return "*" not in part.replace("^*", "")
    return any(name.isalpha() and name[1:] and letters >= {*name} for name in names)


@contextmanager
def _hinting() -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        hint = f': add --let "{error.declaration}"' if error.declaration else ""
        raise InputError(f"{error}{hint}") from None


def _chains(tokens: list[Token]) -> list[Chain]:
    """Of a formula that may have been copied with its delimiters and punctuation."""
    inside = [i for i, token in enumerate(tokens) if token.text not in (*_DELIMITERS, ".", ",")]
    if inside:
        start = inside[0] - (inside[0] > 0 and tokens[inside[0] - 1].text == ".")
        environment = "multline" * ("multline" in "".join(token.text for token in tokens[:12]))
        if found := chains(tokens[start : inside[-1] + 1], environment):
            return found
    raise InputError("the formula is empty")


def _written(reader: Reader, found: Sequence[Chain]) -> tuple[str, tuple[str, ...]]:
    """A derivation's step may be a bare term, or go on from the last one."""
    first = found[0]
    is_partial = len(found) == 1 and not (first.signs and first.sides[0])
    if is_partial and all(sign.sign in tex.RELATIONS for sign in first.signs):
        reader.hedge = next(iter(first.hedges.values()), reader.hedge)
        words = [reader.formula(first.sides[0]).text] if first.sides[0] else []
        for sign, side in zip(first.signs, first.sides[1:], strict=True):
            words += [tex.RELATIONS[sign.sign], reader.formula(side).text]
        return " ".join(words), tuple(declarations.conditions(reader, first.conditions).facts)
    if not (claimed := links(found)):
        raise Unreadable("a definition claims nothing")
    return joined(reader, claimed)


def plain_declarations(texts: Sequence[str], known: Sequence[str], tokens: Tokenizer) -> list[str]:
    """Types come first, since they say how to read the definitions. `known` ones are in force."""
    found = pieces([text for text in texts if not is_latex(text)])
    waiting = []
    for text in filter(is_latex, texts):
        enclosed = text.strip()[0] == "$" == text.strip()[-1]
        for part in _parts(text):
            if enclosed or is_latex(part):
                waiting += declarations.parted(tokens(part), commas=True)
            else:
                found.append(part.strip())

    def context(*more: str) -> Context:
        new = {name for text in (*found, *more) for name in declared(text).names}
        kept = [text for text in known if not new & set(declared(text).names)]
        typed = {n for text in known if declared(text).kind == "type" for n in declared(text).names}
        rules = {declared(text).names[0] for text in found if declared(text).kind == "rule"}
        if rules & typed:
            kept += [
                text for text in known if text not in kept and rules & set(declared(text).names)
            ]
        return context_of((*kept, *found, *more))

    for each in sorted(waiting, key=declarations.is_definition):
        heads = {declarations.recurrent(other, context_of()) for other in waiting} - {None}
        kinds = context().kinds
        sequences = [f"{name}: sequence" for name in heads if kinds.get(str(name)) != "sequence"]
        more = sequences if declarations.is_definition(each) else []
        found.append(declarations.declaration(each, context(*more)))
    if waiting:
        found += _initial_values([*map(declared, found)], context().kinds)
    return found


def _initial_values(new: Sequence[Declared], names: Iterable[str]) -> list[str]:
    """Beside a recurrence for `x_{t+1}`, a name `x_0` is its first term."""
    rules = [each for each in new if each.kind == "rule"]
    started = {each.names[0] for each in rules if each.left and not each.left.parts[-1].names()}
    stems = {each.names[0] for each in rules if each.names[0] in each.uses} - started
    terms = (name.rpartition("_") for name in names if all(name not in r.uses for r in rules))
    return [f"{x}[{k}] = {x}_{k}" for x, _, k in terms if x in stems and k in ("0", "1")]


def _parts(text: str) -> list[str]:
    r"""Between semicolons other than `\;`. Only those that are LaTeX themselves are read so."""
    parts = [""]
    for piece in text.split(";"):
        last = parts[-1]
        unclosed = sum(map(last.count, "({[")) > sum(map(last.count, ")}]"))
        if last.endswith("\\") or unclosed:
            parts[-1] += f";{piece}"
        else:
            parts.append(piece)
    return [part for part in parts if part.strip()]


def plain_facts(texts: Sequence[str], context: Context, tokens: Tokenizer) -> list[str]:
    found = []
    for text in texts:
        enclosed = text.strip()[:1] == "$" == text.strip()[-1:]
        for part in _parts(text) if is_latex(text) else pieces([text]):
            if enclosed or is_latex(part):
                for each in declarations.parted(tokens(part)):
                    found += declarations.facts(each, context)
            else:
                found.append(part.strip())
    return found


def plain_limits(
    texts: Sequence[str], context: Context, tokens: Tokenizer
) -> tuple[list[str], list[str]]:
    """The limits, and the facts that say from which side."""
    found = [text for text in texts if not is_latex(text)]
    sides: list[str] = []
    for text in filter(is_latex, texts):
        for each in declarations.parted(tokens(text.replace("->", r"\to "))):
            moving, facts = declarations.limits(each, context)
            found, sides = found + moving, sides + facts
    return found, sides


def plain_names(texts: Sequence[str], tokens: Tokenizer) -> list[str]:
    return [
        name
        for text in texts
        for name in (
            declarations.variables(tokens(text), context_of())
            if is_latex(text)
            else map(spelling, re.findall(NAME, text))
        )
    ]
