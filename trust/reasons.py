"""Edits of properties that leave them true, each with its argument. Any other counts as wrong."""

EVEN = "B and -B meet the same hypotheses, and have the same norm"
NO_B = "it is the statement at B = 0, with a bound that is no smaller"
CLOSED = "what is left is still semidefinite"
MONOTONE = "what is left is still completely monotone"
WEAKER = "the bound only grows"
NEAR_I = "the proof needs only ‖Q - I‖ <= ε²‖B₂‖²/λ, and Q ⪰ I makes Z smaller"

_Q = "eps ** 2 * B2.T * (eps ** 2 * B2 * B2.T + lam * eye(B2.rows)).inv() * B2"
_MAX = "max(eps ** 2 * b ** 2 / lam, 2 * t)"
_FIRST, _SECOND = "kronecker_product(A, ones(n))", "kronecker_product(ones(n), B)"
_PERTURBED = {"A + eps * B to A - eps * B": EVEN, "A + eps * B to A": NO_B}

STILL_TRUE: dict[str, dict[str, str]] = {
    "equation-25": {
        "A1 + eps * B1 to A1 - eps * B1": EVEN,
        "A1 + eps * B1 to A1": NO_B,
        f"eye(A1.cols) - {_Q} to eye(A1.cols) + {_Q}": NEAR_I,
        f"eye(A1.cols) - {_Q} to eye(A1.cols)": NEAR_I,
    },
    "lemma-7.2a": _PERTURBED
    | {f"t + {_MAX} to {_MAX}": "not proved: local maxima of the ratio in float64 stay below 1"},
    "lemma-7.2a/sigma/corrected": _PERTURBED,
    "lemma-7.2b/corrected": {
        "sigma ** 2 + lam to sigma ** 2": WEAKER,
        "sigma ** 2 + lam to lam": WEAKER,
    },
    "resolvent": {"A - B to A + B": "-(A + B) ⪯ A - B ⪯ A + B, so the bound only grows"},
    "slides/theorem-1.4": {
        "1 + A.trace() to A.trace()": "where it is defined, each entry is still below 1 in size",
        "a * A + B to a * A": CLOSED,
        "a * A + B to B": CLOSED,
        f"{_FIRST} + {_SECOND} to {_FIRST}": CLOSED,
        f"{_FIRST} + {_SECOND} to {_SECOND}": CLOSED,
    },
    "slides/theorem-1.7/corrected": {
        "(c + r) ** (-k) + a / (1 + r) to (c + r) ** (-k)": MONOTONE,
        "(c + r) ** (-k) + a / (1 + r) to a / (1 + r)": MONOTONE,
        "c + r to c": MONOTONE,
        "1 + r to 1": MONOTONE,
    },
}
