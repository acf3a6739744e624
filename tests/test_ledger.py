"""Every numbered statement of the paper and of the slides has a claim, and every error a remedy."""

import pytest

from kernlemma._ledger.discovery import is_under, select

ENTRIES = {entry.id: entry for entry in select([], on_request=True).entries}

# The equations left out define a symbol or an estimator, or are the body of a theorem.
NUMBERED = {
    "theorem-": ["1a", "1b", "2a", "2b", "3", "4", "5"],
    "lemma-": ["7.2a", "7.2b", "7.8a", "7.8b", "7.9"],
    "remark-": ["3.1", "3.2", "4.1", "4.2", "4.3"],
    "equation-": [8, 9, 12, *range(20, 38)],
    "section-": ["3.3/regimes", "3.3/conjecture"],
    "figure-": [1],
    "table-": [1, 2],
    "slides/theorem-": ["1.2", "1.3", "1.4", "1.7", "3.1", "3.2", "3.3", "3.4"],
    "slides/": ["corollary-1.8", "example-1.9", "equation-7"],
}


@pytest.mark.parametrize("id", [f"{kind}{n}" for kind, each in NUMBERED.items() for n in each])
def test_a_numbered_statement_has_a_claim(id):
    assert any(is_under(other, id) for other in ENTRIES)


def test_every_error_has_a_severity_and_something_that_holds_in_its_place():
    holding = [id for id, entry in ENTRIES.items() if entry.expected in ("proved", "supported")]
    for id, entry in ENTRIES.items():
        is_error = entry.expected == "refuted" and not entry.aside
        assert (entry.severity is not None) == is_error, id
        if is_error:
            mended = {id, id.rpartition("/")[0] or id, entry.cause or id}
            assert any(is_under(other, each) for other in holding for each in mended), id


def test_every_error_is_a_root_that_explains_itself_or_inherits_from_one():
    roots = {id for id, e in ENTRIES.items() if e.error and e.fix and e.survives and not e.cause}
    for id, entry in ENTRIES.items():
        assert ((entry.cause or id) in roots) == (entry.severity is not None), id


def test_every_claim_has_its_place_in_the_sources():
    assert [id for id, entry in ENTRIES.items() if not entry.where] == []
    order = list(ENTRIES)
    assert order.index("theorem-1a") < order.index("theorem-5") < order.index("equation-20")


def test_claims_rest_on_claims():
    assert {used for entry in ENTRIES.values() for used in entry.rests_on} <= ENTRIES.keys()
