"""The rules that know nothing of numbers: lemmas, cases, quantifiers, equals and induction."""

from collections.abc import Sequence
from dataclasses import replace as changed

from .._expr.logic import FALSE, implies, is_comparison, negation
from .._expr.ordering import canonical
from .._expr.tree import INTEGER, Expr, Type, alike, make, replace, substitute
from .algebra import Algebra
from .goal import Goal, need, rule


@rule("have")
def have(goal: Goal, fact: str) -> list[Goal]:
    lemma = goal.formula(fact)
    return [goal.asking(lemma), goal.knowing(lemma)]


@rule("split")
def split(goal: Goal, keep: int = -1) -> list[Goal]:
    """Take the claim apart. Of several alternatives, one is kept and the others supposed false."""
    claim = goal.claim
    if claim.op == "and":
        return [goal.knowing(*claim.args[:i]).asking(part) for i, part in enumerate(claim.args)]
    if claim.op == "or":
        others = list(claim.args)
        kept = others.pop(keep)
        return [goal.supposing(*map(negation, others)).asking(kept)]
    if claim.op == "forall":
        body, variable = claim.args
        wider, new = goal.introducing(variable.name, variable.type)
        return [wider.asking(substitute(body, {variable.name: new}))]
    need(claim.op == "=" and is_comparison(claim), "the claim has no parts")
    return [goal.asking(make(sign, *claim.args)) for sign in ("<=", ">=")]


@rule("cases")
def cases(goal: Goal, on: str = "", among: Sequence[str] = ()) -> list[Goal]:
    """A formula holds or fails; or one of several holds, which is the first thing to show."""
    if on:
        case = goal.formula(on)
        return [goal.supposing(case), goal.supposing(negation(case))]
    each = list(map(goal.formula, among))
    return [goal.asking(make("or", *each)), *map(goal.supposing, each)]


@rule("contradiction")
def contradiction(goal: Goal) -> list[Goal]:
    return [goal.supposing(negation(goal.claim)).asking(FALSE)]


@rule("only")
def only(goal: Goal, facts: Sequence[int]) -> list[Goal]:
    """Forget all facts but those at these places."""
    return [changed(goal, facts=tuple(goal.facts[place] for place in facts))]


@rule("use")
def use(goal: Goal, instances: Sequence[Sequence[str]]) -> list[Goal]:
    """Each instance is a fact with `forall`, and then a term for each of its variables."""
    known, found = set(map(alike, goal.facts)), []
    for text, *terms in instances:
        fact = goal.formula(text)
        need(alike(fact) in known or Algebra(goal.facts).holds(fact), f"{fact} is not known")
        found.append(instance(fact, list(map(goal.read, terms))))
    return [goal.knowing(*found)]


def instance(fact: Expr, terms: Sequence[Expr]) -> Expr:
    if terms and fact.op in ("and", "or"):
        return make(fact.op, *(instance(part, terms) for part in fact.args))
    if not terms or fact.op != "forall":
        return fact
    body, variable = fact.args
    need(fits(terms[0], variable.type), f"{terms[0]} cannot stand for {variable}")
    return instance(substitute(body, {variable.name: terms[0]}), terms[1:])


def fits(term: Expr, type: Type) -> bool:
    """Whether the term is of the type, and not random."""
    own = term.type if type.symmetric else term.type._replace(symmetric=False)
    return not own.random and (own == type or (own == INTEGER and type.kind == "real"))


@rule("rewrite")
def rewrite(goal: Goal, old: str, new: str, facts: bool = True) -> list[Goal]:
    """Put equals for equals, in the claim and in the facts."""
    before, after = goal.read(old), goal.read(new)
    need(before.value is None, "a number is not rewritten")
    return [goal.asking(make("=", before, after)), _rewritten(goal, before, after, facts)]


@rule("name")
def name(goal: Goal, term: str, stem: str) -> list[Goal]:
    """Give a number a symbol of its own. The equation between them is the last fact."""
    named = goal.number(term)
    need(not named.type.random and stem.isalpha(), "a random number cannot be named")
    wider, new = goal.introducing(stem, named.type)
    return [_rewritten(wider, named, new, True)]


def _rewritten(goal: Goal, old: Expr, new: Expr, facts: bool) -> Goal:
    kept = tuple(replace(fact, old, new) if facts else fact for fact in goal.facts)
    rewritten = Goal(goal.symbols, (), replace(goal.claim, old, new))
    return rewritten.knowing(*kept, make("=", old, new))


@rule("induction")
def induction(goal: Goal, on: str, start: str) -> list[Goal]:
    """The facts pass from n to n - 1 down to the start, so the claim may be used below n."""
    n, first = goal.number(on), goal.number(start)
    need(n.op == "symbol" and n.type == first.type == INTEGER, "induction needs a whole symbol")
    sized = any(n.name in other.free for other in goal.symbols.values() if other != n)
    need(n.name not in first.free and not sized, f"the start or a size depends on {n}")
    below = [substitute(fact, {n.name: n - 1}) for fact in goal.facts if n.name in fact.free]
    m = goal.introducing("m", INTEGER)[1]
    earlier = make("forall", implies([m >= first, m < n], substitute(goal.claim, {n.name: m})), m)
    return [
        goal.asking(n >= first),
        goal.supposing(n > first).asking(make("and", *below)),
        goal.knowing(n >= first, earlier),
    ]


@rule("reorder")
def reorder(goal: Goal) -> list[Goal]:
    """The same goal, with terms, sides and facts in an order that no name has a part in."""
    claim, facts = canonical(goal.claim, goal.facts)
    return [Goal(goal.symbols, facts, claim)]
