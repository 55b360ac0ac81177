"""Features of a claim that need no transformer: what of it the contexts hold, and how."""

import itertools
import math

import numpy as np

from monitor.scoring import conflicts
from monitor.scoring.evidence import Match
from monitor.scoring.text.quantities import Kind

Features = dict[str, float]


def alignment_features(match: Match, asked: frozenset[str]) -> Features:
    """`asked` holds the question's keys, so that repeating the question can be told apart."""
    features = _coverage(match, asked) | _word_order(match)
    fit = 1 - features["outside_best"]
    word_swap, entity_swap = conflicts.substitutions(match)
    flag, null, value, right = conflicts.field_conflicts(match)
    return features | {
        "negation_flipped": fit * conflicts.negation_flipped(match),
        "opposite_used": fit * conflicts.opposite_used(match),
        "roles_swapped": fit * conflicts.roles_swapped(match),
        "word_substituted": fit * word_swap,
        "entity_substituted": fit * entity_swap,
        "number_displaced": conflicts.number_displaced(match),
        "flag_wrong": flag,
        "null_stated": null,
        "value_wrong": value,
        "fields_right": right,
        "negated": float(bool(match.statement.reading.denied)),
        "structured": float(match.passages.field_share > 0.2),
        "vocabulary": math.log1p(len(match.passages.words)),
    }


def _coverage(match: Match, asked: frozenset[str]) -> Features:
    weights = match.weights.copy()
    if match.statement.borrowed:
        weights[[term.key in match.statement.borrowed for term in match.terms]] *= 0.2
    total = float(weights.sum())
    in_evidence = match.closeness[:, match.chosen].max(axis=1)
    novelty = weights * np.clip((1 - match.nearest) / 0.7, 0, 1)

    missing = repeated = run = longest_run = names = numbers = stray_names = stray_numbers = 0.0
    rows = zip(match.terms, weights.tolist(), match.holders, in_evidence.tolist(), strict=True)
    for term, weight, holders, closeness in rows:
        run = 0.0 if holders else run + weight
        longest_run = max(longest_run, run)
        is_name = term.kind == Kind.NAME and term.key not in match.statement.borrowed
        is_number = term.kind > Kind.NAME and not term.loose
        if not holders:
            missing += weight
            repeated += weight * (term.key in asked)
            names += is_name
            numbers += is_number
        elif closeness < 1:
            stray_names += is_name
            stray_numbers += is_number
    return {
        "length": math.log1p(total),
        "missing_share": missing / total,
        "missing": math.log1p(missing),
        "missing_run": math.log1p(longest_run),
        "missing_but_asked": repeated / total,
        "novel_share": float(novelty.sum()) / total,
        "novel": math.log1p(novelty.sum()),
        "most_novel": float(novelty.max()),
        "names_missing": math.log1p(names),
        "numbers_missing": math.log1p(numbers),
        "names_elsewhere": math.log1p(stray_names),
        "numbers_elsewhere": math.log1p(stray_numbers),
        "outside_best": 1 - float(weights @ match.closeness[:, match.chosen[0]]) / total,
        "outside_evidence": 1 - float(weights @ in_evidence) / total,
        "evidence_facts": math.log(len(match.chosen)),
    }


def _word_order(match: Match) -> Features:
    keys = [term.key for term in match.terms]
    pairs = [pair not in match.passages.pairs for pair in itertools.pairwise(keys)]
    keys = match.statement.reading.sequence
    triples = [t not in match.passages.triples for t in zip(keys, keys[1:], keys[2:], strict=False)]
    return {
        "new_pairs": (sum(pairs) + 0.5) / (len(pairs) + 1),
        "new_triples": (sum(triples) + 0.5) / (len(triples) + 1),
    }
