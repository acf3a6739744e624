"""Which steps of a paper are read, and which are findings.

Without declarations only one kind of relation can be judged: a step that has the same scalar
symbols on both sides, since that is seldom a definition. The prose may still hold a hypothesis, so
a step is a finding only if it fails at a certified point, and no likely hypothesis rescues it:
neither a usual range of its symbols, nor a relation that the paper states near it.
"""

import re
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

from .._base.budget import within
from .._base.errors import InputError
from .._expr.logic import conjuncts, is_comparison
from .._expr.tree import Expr
from .._latex import symbols as tex
from .._latex.chains import Chain, chains, nodes_of
from .._latex.context import context_of
from .._latex.declarations import facts
from .._latex.document import Document, Formula
from .._latex.grammar import Reader
from .._latex.layout import Node
from .._latex.steps import Link, links, readings
from .._latex.tokens import spelled
from .probe import Probe, defines, scalar_formula, unless

_LOOK_BACK = 3000  # formulas
_WORK = 20_000  # for one step, in the units of a budget
_MOST_FACTS = 40  # the last so many that speak of a step's symbols
_LONGEST_FACT = 150  # tokens
# An inequation, the imaginary unit, a function's bracket, a differential, or a matrix.
_NOT_REAL_NUMBERS = re.compile(
    r"!=|\b[fg]\*\(|\*\(-[fg]\)|^(?!.*, i, ).*\bi\b|^d\*.* = .*\bd\*|\b[A-Z]\w*\^T\b|\*I\b"
)
# Words that make a lone relation a problem to solve, a condition or an example of what fails.
_SOLVED = re.compile(
    r"\b(solve|solving\W*$|solution|roots?\b(?<!square root)|equation\W*$|satisf|for which"
    r"|such that|fixed point|equilibri|intersect|contradict|false|wrong|incorrect|fails?\b"
    r"|not (true|the case|hold|have)|equat(e|ing)\b|to zero|constraint|condition\b(?! number)"
    r"|optim(um|ality)|balanc|meets?\b|cross(es)?\b|stationar|critical point|threshold)"
)
_SUPPOSED = re.compile(
    r"\b(if|iff|when|whenever|suppose|assum\w+|provided|unless|set|setting|requir\w+|needs?|want|let"
    r"|where|with(?=\W*$)|choose|until|while|whether|case|as long as)( \w+){0,2}\W*$"
)
_SOLVED_AFTER = re.compile(
    r"[, ]*(\w+ ){0,5}(solutions?|roots?|iff|only (if|when|for)|fails|false)\b"
)


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    message: str  # "false unless ..."
    reading: str
    witness: dict[str, str]
    source: str


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    read: int = 0  # steps
    skipped: int = 0
    missing: list[str] = field(default_factory=list)  # files that are input, but not there


def lint(paths: Sequence[str]) -> Report:
    report = Report()
    for path in paths:
        paper = _Paper(path)
        for place in range(len(paper.formulas)):
            paper.examine(place, report)
        report.missing += paper.document.missing
    return report


class _Paper:
    def __init__(self, path: str) -> None:
        self.document = Document(path, strict=False)
        self.formulas = [item for item in self.document if isinstance(item, Formula)]
        self._letters = [{tex.LETTERS.get(t.text, t.text) for t in f.tokens} for f in self.formulas]
        self._stated: dict[int, list[Expr]] = {}

    def examine(self, place: int, report: Report) -> None:
        formula = self.formulas[place]
        found = _chains(formula)
        whole = nodes_of(found)
        report.skipped += sum(sign.sign in tex.RELATIONS for chain in found for sign in chain.signs)
        lone = [chain.signs[0] for chain in found if len(chain.signs) == 1]
        for link in _claimed(found):
            probes = _probes(link, whole)
            holds = within(_WORK, probes[0].holds_at_random) if probes else None
            if holds is None:
                continue
            report.read, report.skipped = report.read + 1, report.skipped - 1
            alone = any(sign is link.sign for sign in lone)
            if holds or (alone and (not probes[0].rewrites or _is_supposed(formula))):
                continue
            stated = self._facts(place, alone, probes[0].goal.free)
            if witness := within(20 * _WORK, partial(_witness, probes, *stated)):
                token, reading = link.sign.token, probes[0].source.statement
                message = f"false unless {unless(probes[0].goal, witness)}"
                source = self.document.line(token)
                report.findings += [
                    Finding(token.file, token.line, message, reading, witness, source)
                ]

    def _facts(self, place: int, alone: bool, names: Set[str]) -> tuple[list[Expr], list[Expr]]:
        """What is stated close to a formula; and earlier ranges and definitions of its names."""
        sentence, end = self.formulas[place].sentence, place
        while (
            self.formulas[end + 1 : end + 2] and self.formulas[end + 1].sentence <= sentence + alone
        ):
            end += 1
        near, earlier = list[Expr](), list[Expr]()
        letters = {name.partition("_")[0] for name in names}
        for other in range(min(end, place + _MOST_FACTS), max(place - _LOOK_BACK, -1), -1):
            is_near = self.formulas[other].sentence >= sentence - 1
            for fact in self._relations(other) if letters & self._letters[other] else ():
                if is_near and fact.free & names:
                    near.append(fact)
                elif fact.free & names and (
                    (fact.op != "=" and fact.free <= names)
                    or (defines(fact) and (fact.free <= names or other > place - _MOST_FACTS))
                ):
                    earlier.append(fact)
            if len(earlier) > 3 * _MOST_FACTS:
                break
        return [*dict.fromkeys(near)][:_MOST_FACTS], [*dict.fromkeys(earlier)][:_MOST_FACTS]

    def _relations(self, place: int) -> list[Expr]:
        """Those of one formula that may be hypotheses, and not steps."""
        if place not in self._stated:
            formula, found = self.formulas[place], list[Expr]()
            for text in _statements(formula) if len(formula.tokens) < _LONGEST_FACT else ():
                with suppress(InputError):
                    found += filter(is_comparison, conjuncts(scalar_formula(text)))
            self._stated[place] = [
                fact
                for fact in found
                if fact.op != "!="
                and (fact.args[0].free != fact.args[1].free or _is_supposed(formula))
            ]
        return self._stated[place]


def _chains(formula: Formula) -> list[Chain]:
    signs = (tex.SYNONYMS.get(token.text, token.text) for token in formula.tokens)
    return (
        chains(formula.tokens, formula.environment)
        if any(s in tex.RELATIONS for s in signs)
        else []
    )


def _claimed(found: Sequence[Chain]) -> list[Link]:
    """An implication's parts are no steps. A row that has no relation costs the others nothing."""
    if any(chain.connective for chain in found):
        return []
    return [link for chain in found if chain.signs for link in links([chain])]


def _probes(link: Link, whole: Sequence[Node]) -> list[Probe]:
    """One for each reading, the usual one first; none if it is no step that lint reads."""
    with suppress(InputError):
        found = readings(context_of(), whole, link.source)
        sources = dict.fromkeys(filter(None, (found.usual, found.likely, *found.possible)))
        probes = [*map(Probe, sources)]
        left, right = probes[0].goal.args
        if (
            left.free == right.free
            and not link.hedge
            and not _NOT_REAL_NUMBERS.search(found.usual.statement)
        ):
            return probes
    return []


def _statements(formula: Formula) -> list[str]:
    tokens = [
        t._replace(text="=") if tex.SYNONYMS.get(t.text) == ":=" else t for t in formula.tokens
    ]
    tokens = [
        token
        for token, after in pairwise([*tokens, formula.start])
        if token.text + after.text != ":="
    ]
    with suppress(InputError, RecursionError):
        return facts(tokens, context_of())
    found = []
    for link in _claimed(chains(tokens, formula.environment)):
        with suppress(InputError, RecursionError):
            found.append(link.relation(Reader(context_of(), [*link.left, *link.right])))
    return found


def _is_supposed(formula: Formula) -> bool:
    """Whether the words around it make it a problem to solve, a condition, or known to be false."""
    before = spelled(formula.before[-200:]).lower().rpartition(".")[2]
    after = spelled(formula.after[:80]).lower()
    ends_sentence = any(token.text == "." for token in formula.tokens[-1:])
    later = not ends_sentence and _SOLVED_AFTER.match(after)
    return bool(_SOLVED.search(before) or _SUPPOSED.search(before) or later)


def _witness(
    probes: Sequence[Probe], near: list[Expr], earlier: list[Expr]
) -> dict[str, str] | None:
    rescued = any(probe.is_rescued(near, earlier) for probe in probes)
    return None if rescued else probes[0].witness()
