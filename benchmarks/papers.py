"""`kernlemma verify` on 100 marked displays, and `kernlemma lint` on 3,000 steps."""

import json
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from _harness import header, row

MARKS = r"""
% kl: let X: matrix(n, d); u, v: vector(d); lam, s: positive; a: sequence; Y: random
% kl: let S = X^T*X + lam*I
% kl: assume T >= 1
"""
# Each @ is a number that differs from display to display. The last display has a slip.
DISPLAYS = r"""
(p + @q)^2 &= p^2 + 2 \cdot @pq + (@q)^2 \\ &\le 2p^2 + 2(@q)^2
\frac{s}{(s + @\lambda)^2} &\le \frac{s}{4 \cdot @s\lambda} \\ &= \frac{1}{4 \cdot @\lambda}
\log(1 + @s) &\le @s \\ &\le e^{@s} - 1
\|u - @v\|^2 &= \|u\|^2 - 2\langle u, @v\rangle + \|@v\|^2 \\ &\le 2\|u\|^2 + 2\|@v\|^2
@S^{-1}X^\top X u &= @S^{-1}(S - \lambda I)u \\ &= @u - @\lambda S^{-1}u
\nabla_u \|Xu - @Xv\|^2 &= 2X^\top(Xu - @Xv) \\ &= 2X^\top X(u - @v)
\sum_{t=1}^T (a_{t+1} - a_t + @) &= @T + \sum_{t=1}^T (a_{t+1} - a_t) \\ &= a_{T+1} - a_1 + @T
\mathbb{E}[(Y - @)^2] &= \operatorname{Var}(Y) + (\mathbb{E}[Y] - @)^2 \\ &\ge \operatorname{Var}(Y)
\int_0^\infty e^{-@sx}\,dx &= \frac{1}{@s} \\ &\le \frac{1}{s}
\|u + @v\|^2 &= \|u\|^2 + 2\langle u, @v\rangle + \|@v\|^2 \\ &\le \|u\|^2 + \|@v\|^2
""".strip().splitlines()
STEPS = r"""
Next, $(p + @q)^2 - (p - @q)^2 = 4 \cdot @pq$, and $\log(@pq) = \log p + \log(@q)$.
\begin{align} \frac{1}{n} - \frac{1}{n + @} &= \frac{n + @ - n}{n(n + @)} \\
  &= \frac{@}{n(n + @)} \le \frac{@}{n^2}. \end{align}
"""
SLIP = r"Hence $(u + @v)^2 = u^2 + (@v)^2$."


def run(verb: str, text: str) -> tuple[float, dict]:
    """The processor time of the command and its workers, and its answer."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "paper.tex").write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "kernlemma", verb, "paper.tex", "--json"]
        printed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), json.loads(printed)


if __name__ == "__main__":
    displays = (each.replace("@", str(k)) for k in range(2, 12) for each in DISPLAYS)
    marked = (f"% kl: check\n\\begin{{align}}{each}\\end{{align}}\n" for each in displays)
    seconds, answer = run("verify", MARKS + "".join(marked))
    verdicts = Counter(claim["verdict"] for claim in answer["claims"])
    header("work", "seconds", "answer")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
    row("`verify`, 100 displays of two steps", f"{seconds:.2g}", tally)
    parts = ((STEPS + SLIP * (k % 10 == 0)).replace("@", str(k)) for k in range(2, 602))
    seconds, answer = run("lint", "\n".join(parts))
    row(
        f"`lint`, {answer['read']:,} steps", f"{seconds:.2g}", f"{len(answer['findings'])} findings"
    )
