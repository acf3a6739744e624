"""Statements that are settled exactly."""

SUBJECT = "Zhang and Li, arXiv 2304.06326, and Marca's slides on kernels and SVMs"

# The sources' own order. A claim stands with the longest of these ids that it is under.
CONTENTS = {
    "§2": "taylor-tangents",
    "§3.1": "equation-8 equation-9 theorem-1a theorem-1b remark-3.1",
    "§3.2": "equation-12 theorem-2a theorem-2b remark-3.2",
    "§3.3": "section-3.3/regimes section-3.3",
    "§4.1": "theorem-3/overfitting theorem-3 remark-4.1",
    "§4.2": "theorem-4 section-4.2 remark-4.2",
    "§4.3": "theorem-5 remark-4.3",
    "§5": "figure-1 table-1 table-2",
    "Proof 7.1": "lemma-7.2a lemma-7.2b proof-7.1/singular-value equation-20 equation-21 proof-7.1",
    "Proof 7.3": "equation-22 equation-23 equation-24 equation-25",
    "Proof 7.4": "equation-26 equation-27 equation-28 equation-29 equation-30 equation-31"
    " equation-32 equation-33 proof-7.4",
    "Proof 7.6": "proof-7.6/standard-fit theorem-3/mse-f0 theorem-3/g0 theorem-3/lip-g0"
    " theorem-3/mse-g0 proof-7.6",
    "Proof 7.7": "lemma-7.8a lemma-7.8b equation-34 proof-7.7/lipschitz proof-7.7 lemma-7.9"
    " equation-35 equation-36 equation-37",
    "Proof 7.11": "proof-7.11/intersection proof-7.11",
    "Slides": "slides/kernel-trick slides/theorem-1.2 slides/theorem-1.3 slides/theorem-1.4"
    " slides/theorem-1.7 slides/corollary-1.8 slides/equation-7 slides/example-1.9"
    " slides/theorem-3.1 slides/theorem-3.2 slides/theorem-3.3 slides/theorem-3.4 slides",
}
