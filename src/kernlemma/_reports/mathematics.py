"""The LaTeX of claims and steps, read by math-core."""

import re

from math_core import LatexError, LatexToMathML

_CONVERTER = LatexToMathML(allow_unreliable_rendering=True)
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[{}]", re.DOTALL)
# Chromium does not enlarge the bracket of \Big)^2 unless something stands beside it.
_SCRIPTED_BRACKET = re.compile(r"(<msu(?:p|b|bsup)>)(<mo [^>]*minsize[^>]*>[^<]*</mo>)")
_DEPTHS = {"{": 1, r"\left": 1, r"\begin": 1, "}": -1, r"\right": -1, r"\end": -1}


def mathml(latex: str) -> str | None:
    """None if it is not mathematics that math-core knows."""
    try:
        markup = _CONVERTER.convert_with_local_state(latex, displaystyle=True)
    except LatexError:
        return None
    return _SCRIPTED_BRACKET.sub(r"\1<mrow>\2<mi></mi></mrow>", markup)


def pieces(latex: str) -> list[str]:
    r"""Split at each outermost \quad or \qquad: a line may break there."""
    found, depth, start = [], 0, 0
    for token in _TOKEN.finditer(latex):
        depth += _DEPTHS.get(token[0], 0)
        if depth == 0 and token[0] in (r"\quad", r"\qquad"):
            found.append(latex[start : token.start()])
            start = token.end()
    return [piece for piece in (*found, latex[start:]) if piece.strip()]
