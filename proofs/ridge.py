"""Lemma 7.2 and the heart of Theorem 1(a): how a ridge solution moves when its matrix does.

The matrix A has become C. The ridge solutions for the labels y are x̂ and x̃, and R = (CᵀC + λ)⁻¹.
Each step is checked for all sizes. It assumes nothing but hypotheses and earlier steps, word for
word, so the steps join up.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import kernlemma as kl

TYPES = {
    "matrix(m, p)": ("A", "B", "C", "E"),
    "projection(p)": ("P",),
    "vector(m)": ("y",),
    "vector(p)": ("z", "x_hat", "x_tilde", "g", "d"),
    "positive": ("eps", "lam", "sigma"),
    "real": ("b", "k", "eta", "N"),
}
DEFINITIONS = {  # each before those that it uses
    "R": "inv(C^T*C + lam*I)",
    "r": "y - A*x_hat",
    "M": "inv(Q*B^T*B*Q + lam/eps^2*I)*Q*B^T*B*P",
    "Q": "I - P",
}
Steps = Mapping[str, tuple[str, ...]]  # by name: a statement, and the names of what it assumes

RIDGE = {
    "y is in A's range": "y = A*z",
    "x̂": "x_hat = inv(A^T*A + lam*I)*A^T*y",
    "x̃": "x_tilde = R*C^T*y",
    "b": "norm(B) <= b",
}
# Each singular value of A is 0 or at least σ.
GAP = {"σ": "(A^T*A)^2 >= sigma^2*A^T*A"}
# The same, where P projects on A's rows.
ROWS = {"P keeps A's rows": "A*P = A", "P keeps no more": "A^T*A >= sigma^2*P"}
LIMIT = {"AᵀB = 0": "A^T*B = 0", "g": "g = x_hat - M*x_hat", "d": "d = x_tilde - g"}
SOLVER = {"N ≥ η/λ": "N >= eta/lam", "N ≥ 2/σ": "N >= 2/sigma"}

STEPS: Steps = {
    "the inverses exist": (
        "A^T*A + lam*I > 0 and C^T*C + lam*I > 0 and Q*B^T*B*Q + lam/eps^2*I > 0",
    ),
    "σ": (GAP["σ"], "P keeps A's rows", "P keeps no more"),
    "x̂'s normal equations": ("A^T*r = lam*x_hat", "x̂"),
    "x̂'s residual": (
        "norm(r) <= lam*norm(x_hat)/sigma",
        *("x̂'s normal equations", "y is in A's range", "σ"),
    ),
    "C is near A": ("norm(C - A) <= eta", "C", "b", "η"),
    "N ≥ η/λ": (SOLVER["N ≥ η/λ"], "N"),
    "N ≥ 2/σ": (SOLVER["N ≥ 2/σ"], "N"),
    # By Weyl's inequality each is at most η or at least σ/2.
    "C's singular values": ("sqrt(C^T*C) <= eta*I + 2/sigma*C^T*C", "C is near A", "σ"),
    "RCᵀ": ("norm(R*C^T) <= N", "C's singular values", *SOLVER),
    # The limit g agrees with x̂ on A's rows, and off them it minimises ε²‖Bg‖² + λ‖g‖².
    "x̂ lies in A's rows": ("P*x_hat = x_hat", "x̂'s normal equations", "P keeps A's rows"),
    "g on A's rows": ("P*g = x_hat", "g", "x̂ lies in A's rows"),
    "g off A's rows": ("Q*(eps^2*B^T*B*g + lam*g) = 0", "g", "x̂ lies in A's rows"),
    "g's defect": (
        "(A + eps*B)^T*(y - (A + eps*B)*g) - lam*g = -eps^2*P*B^T*B*g",
        *("g on A's rows", "g off A's rows", "x̂'s normal equations"),
        *("AᵀB = 0", "P keeps A's rows", "y is in A's range"),
    ),
}


def declarations(*formulas: str) -> list[str]:
    """Those that the formulas use, so that a certificate names nothing else."""
    names = set(re.findall(r"\w+", " ".join(formulas)))
    defined = []
    for name, body in DEFINITIONS.items():
        if name in names:
            defined.append(f"{name} = {body}")
            names.update(re.findall(r"\w+", body))
    used = {type: [name for name in each if name in names] for type, each in TYPES.items()}
    return [*(f"{', '.join(each)}: {type}" for type, each in used.items() if each), *defined]


@cache  # the arguments below share most of their steps
def checked(statement: str, *assume: str) -> kl.Result:
    return kl.check(statement, let=declarations(statement, *assume), assume=assume)


def argument(conclusion: str, hypotheses: Mapping[str, str], own: Steps) -> kl.Result:
    """Check the step of this name, after all the steps that it rests on."""
    steps, known, results = {**STEPS, **own}, dict(hypotheses), {}

    def established(name: str) -> str:
        if name not in known:
            statement, *used = steps[name]
            results[name] = checked(statement, *map(established, used))
            known[name] = statement
        return known[name]

    established("the inverses exist")
    established(conclusion)
    shown = [
        kl.Step(f"{name}: {known[name]} ({result.verdict})") for name, result in results.items()
    ]
    setting = (*declarations(*known.values()), *hypotheses.values())
    whole = replace(kl.all_of(results), conditions=setting, steps=tuple(shown))
    headline = f"Each of the {len(results)} steps holds for matrices of every size."
    return (
        replace(whole, closed_form=None, evidence=(headline,))
        if whole.verdict == "proved"
        else whole
    )


MOVE = "R*(C - A)^T*r - R*C^T*(C - A)*x_hat"
PART_A_BOUND = "norm(x_hat)*eta*(1/sigma + N)"
PART_A: Steps = {
    "the identity": (f"x_tilde - x_hat = {MOVE}", "x̃", "x̂'s normal equations"),
    "its terms": (
        f"norm({MOVE}) <= {PART_A_BOUND}",
        *("x̂'s residual", "C is near A", "RCᵀ"),
    ),
    "the sum": (f"norm(x_tilde - x_hat) <= {PART_A_BOUND}", "the identity", "its terms"),
    "the bound": (
        "norm(x_tilde - x_hat) <= norm(x_hat)*(eps*b/sigma + max(eps^2*b^2/lam, 2*eps*b/sigma))",
        *("the sum", "N", "η", "b"),
    ),
}
PERTURBED = {"C": "C = A + eps*B", "η": "eta = eps*b"}
LARGEST = {"N": "N = max(eta/lam, 2/sigma)"}


@kl.claim(
    "lemma-7.2a",
    expect="proved",
    latex=r"\|\tilde x-\hat x\| \le \|\hat x\|\Big(t+\max\Big(\frac{\epsilon^2b^2}{\lambda},"
    r"\,2t\Big)\Big), \qquad t=\frac{\epsilon b}{\sigma}",
)
def part_a() -> kl.Result:
    """For fixed A, B and y, the ridge solution moves by O(ε²/λ + ε). Explicitly, for all ε, λ > 0,
    ‖x̃ − x̂‖ ≤ ‖x̂‖(t + max(ε²b²/λ, 2t)), where b = ‖B‖₂ and t = εb/σ.

    Here C = A + εB, y lies in A's column space, and σ is A's least non-zero singular value. The
    explicit form is ours. It implies the printed one with a constant that depends on A, B and y,
    because ‖x̂‖ ≤ ‖y‖/σ.

    With E = C − A and r = y − Ax̂, multiplying out gives x̃ − x̂ = REᵀr − RCᵀEx̂. Now ‖R‖ ≤ 1/λ and
    ‖r‖ ≤ λ‖x̂‖/σ. By Weyl's inequality each singular value of C is at most η = εb or at least
    σ − η, so ‖RCᵀ‖ ≤ N = max(η/λ, 2/σ).
    """
    return argument("the bound", RIDGE | GAP | PERTURBED | LARGEST, PART_A)


PART_B: Steps = {
    "the difference": (
        "(A^T*A + eps^2*B^T*B + lam*I)*d = -eps^2*P*B^T*B*g",
        *("x̃'s normal equations", "g's defect", "C", "d", "AᵀB = 0"),
    ),
    "x̃'s normal equations": ("C^T*(y - C*x_tilde) = lam*x_tilde", "x̃"),
    "d off A's rows": ("Q*(eps^2*B^T*B*d + lam*d) = 0", "the difference", "P keeps A's rows"),
    "Bg by Bx̂": ("norm(B*g) <= norm(B*x_hat)", "g on A's rows", "g off A's rows"),
    "Bg": ("norm(B*g) <= b*norm(x_hat)", "Bg by Bx̂", "b"),
    "the energy": (
        "(sigma^2 + lam)*norm(P*d)^2 <= -eps^2*dot(B*P*d, B*g)",
        *("the difference", "P keeps no more"),
    ),
    "the pull": ("-dot(B*P*d, B*g) <= b^2*norm(P*d)*norm(x_hat)", "Bg", "b"),
    "Pd": ("norm(P*d) <= eps^2*b^2*norm(x_hat)/(sigma^2 + lam)", "the energy", "the pull"),
    "Qd": ("4*lam*norm(Q*d)^2 <= eps^2*norm(B*P*d)^2", "d off A's rows"),
    "both parts": ("norm(d)^2 <= norm(P*d)^2*(1 + eps^2*b^2/(4*lam))", "Qd", "b"),
    "the bound": (
        "norm(d) <= norm(x_hat)*eps^2*b^2/(sigma^2 + lam)*sqrt(1 + eps^2*b^2/(4*lam))",
        *("Pd", "both parts"),
    ),
}


@kl.claim(
    "lemma-7.2b/corrected",
    expect="proved",
    latex=r"A^TB=0 \implies \|\tilde x-\hat x+M\hat x\| \le \|\hat x\|\,"
    r"\frac{\epsilon^2b^2}{\sigma^2+\lambda}\sqrt{1+\frac{\epsilon^2b^2}{4\lambda}}",
)
def part_b_corrected() -> kl.Result:
    """If AᵀB = 0, then x̃ = x̂ − Mx̂ + O(ε⁴/λ + ε²), with BᵀB in M. Explicitly, for all ε, λ > 0
    and M = (P⊥BᵀBP⊥ + λ/ε²)⁻¹P⊥BᵀBP, ‖x̃ − x̂ + Mx̂‖ ≤ ‖x̂‖·ε²b²/(σ² + λ)·√(1 + ε²b²/(4λ)).

    Here P projects on A's rows, and Q = P⊥. Let g = x̂ − Mx̂ and d = x̃ − g. Then
    (CᵀC + λ)d = −ε²PBᵀBg, and ‖Bg‖ ≤ b‖x̂‖. The inner product of that equation with d bounds Pd,
    and its part off A's rows bounds Qd by Pd.
    """
    return argument("the bound", RIDGE | ROWS | LIMIT | PERTURBED, PART_B)


TERMS = "R*E^T*r - eps*R*E^T*B*g - R*C^T*E*g - eps^2*R*P*B^T*B*g"
OPERATOR_BOUND = "norm(g)*(k*(1/sigma + eps*b/lam + N) + eps^2*b^2*(N + eta/lam)/sigma)"
THEOREM: Steps = {
    "C is near A": ("norm(C - A) <= eta", "C", "b", "k", "η"),
    "for any g": (
        "d = R*(E^T*(y - (A + eps*B)*g) - C^T*E*g + (A + eps*B)^T*(y - (A + eps*B)*g) - lam*g)",
        *("x̃", "C", "d"),
    ),
    "Ag": ("A*g = A*x_hat", "g on A's rows", "P keeps A's rows"),
    "the identity": (f"d = {TERMS}", "for any g", "g's defect", "Ag"),
    "x̂ is within g": ("norm(x_hat) <= norm(g)", "g on A's rows"),
    "the residual": ("norm(r) <= lam*norm(g)/sigma", "x̂'s residual", "x̂ is within g"),
    "RAᵀ": ("norm(R*A^T) <= N + eta/lam", "RCᵀ", "C is near A"),
    "RP by RAᵀ": ("norm(P*R) <= norm(A*R)/sigma", "P keeps no more"),
    "RP": ("norm(R*P) <= (N + eta/lam)/sigma", "RAᵀ", "RP by RAᵀ"),
    "its terms": (
        f"norm({TERMS}) <= {OPERATOR_BOUND}",
        *("the residual", "RCᵀ", "RP", "b", "k"),
    ),
    "the bound": (f"norm(d) <= {OPERATOR_BOUND}", "the identity", "its terms"),
}
WITH_A_REMAINDER = {"C": "C = A + eps*B + E", "k": "norm(E) <= k", "η": "eta = eps*b + k"}


@kl.claim(
    "theorem-1a/operator-bound",
    expect="proved",
    latex=r"\|\tilde x-g\| \le \|g\|\Big(k\Big(\frac1\sigma+\frac{\epsilon b}{\lambda}+N\Big)"
    r"+\frac{\epsilon^2b^2}{\sigma}\Big(N+\frac{\eta}{\lambda}\Big)\Big)",
)
def operator_bound() -> kl.Result:
    """Let C = A + εB + E, with AᵀB = 0, ‖B‖ ≤ b and ‖E‖ ≤ k, and let g = x̂ − Mx̂. For every size
    and all ε, λ > 0, ‖x̃ − g‖ ≤ ‖g‖(k(1/σ + εb/λ + N) + ε²b²(N + η/λ)/σ), where η = εb + k and
    N = max(η/λ, 2/σ).

    A, y, σ and M are as in lemma-7.2b/corrected. In Theorem 1(a), A takes a function to its values
    at the samples, B to its slopes along the noise, and C to its values at the noisy samples. Then
    x̃ is the augmented estimator, g is (8) with its sign mended, and k = O(ε²) makes the bound
    O(ε³/λ + ε²).

    Multiplying out gives x̃ − g = REᵀ(y − Ax̂ − εBg) − RCᵀEg − ε²RPBᵀBg. The first two terms are
    bounded as in lemma-7.2a. For the last, Aᵀ = Cᵀ − (C − A)ᵀ gives ‖RP‖ ≤ (N + η/λ)/σ.
    """
    return argument("the bound", RIDGE | ROWS | LIMIT | WITH_A_REMAINDER | LARGEST, THEOREM)
