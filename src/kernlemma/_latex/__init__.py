"""LaTeX, translated to the plain language. The plain text is what is checked, shown and kept.

Importing the package costs nothing: the translator is loaded only where there is LaTeX to read.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._base.result import Result
from .._expr.statement import Source


def is_latex(text: object) -> bool:
    """Whether it is text that starts with `$`, or holds a backslash, `^*` or a script in braces."""
    outside_names = re.sub("`[^`]*`", "", text) if isinstance(text, str) else ""
    return bool(re.search(r"\\|^\s*\$|[_^]\{|\^\*", outside_names))


def plain(
    statement: str,
    let: Sequence[str] = (),
    assume: Sequence[str] = (),
    limit: Sequence[str] = (),
    uniform: Sequence[str] = (),
) -> Source:
    r"""Each text that is LaTeX, in the plain language. The statement may be a bare term.

    >>> plain(r"\frac12 \|x\|^2 \ge 0", let=[r"x \in \mathbb{R}^n"]).statement
    '1/2*norm(x)^2 >= 0'
    """
    source = Source(statement, tuple(let), tuple(assume), tuple(limit), tuple(uniform))
    if not _has_latex([statement], source):
        return source
    from .statement import translated

    return translated([statement], "", source).only()


def plain_option(given: Any, kind: str = "statement") -> Any:
    r"""A "statement", facts to "assume" or a "limit", or a list of them. The rest stays as it is.

    >>> plain_option([r"\lambda \le \epsilon^2", "n > 1"], "assume")
    ['lam <= eps^2', 'n > 1']
    """
    if isinstance(given, list | tuple) and any(map(is_latex, given)):
        return [plain_option(each, kind) for each in given]
    if not is_latex(given):
        return given
    if kind == "statement":
        return plain(given).statement
    return ", ".join(getattr(plain("0", **{kind: [given]}), kind))


def decided(
    parts: Sequence[str], glue: str, context: Source, decide: Callable[[Source], Result]
) -> Result:
    """The verdict on the plain forms of the parts, joined by `glue`.

    It is bad input if a second natural reading gets the opposite verdict.
    """
    if not _has_latex(parts, context):
        return decide(replace(context, statement=glue.join(parts)))
    from .statement import translated

    return translated(parts, glue, context).decided(decide)


def _has_latex(parts: Sequence[str], context: Source) -> bool:
    texts = *parts, *context.let, *context.assume, *context.limit, *context.uniform
    return any(map(is_latex, texts))
