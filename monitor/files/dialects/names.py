"""Our own field names, and how a file's spelling of a name is matched."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from monitor import phrasing
from monitor.events.mapping import PLAIN_FIELDS, check_target, split_path

GOLDEN_FIELDS = (
    *("reference", "reference_contexts", "retrieved_ids", "candidate_ids", "relevant_ids"),
    *("required_points", "category"),
)
RATIO_FIELDS = (
    *("faithfulness", "answer_relevancy", "hallucination_probability", "context_relevancy"),
    *("context_usage", "contextual_accuracy", "citation_accuracy", "context_similarity"),
)
_SCORE_FIELDS = ("outcome", *RATIO_FIELDS, "claims", "truncated", "empty", "fingerprint")
FLAG_FIELDS = ("hallucinated", "faithful", "relevant", "unanswerable", "answerable")
FIELDS = (*PLAIN_FIELDS, *GOLDEN_FIELDS, *_SCORE_FIELDS, *FLAG_FIELDS, "spans")

# These can be spread over columns such as `labels.prompt`.
MAP_FIELDS = ("labels", "latency_ms", "latency_s", "usage", "required_points", "scores")
# A row is of no use without one of these.
MAIN_FIELDS = (
    *("query", "answer", "contexts", "reference", "reference_contexts", "retrieved_ids"),
    *("relevant_ids", "rating", "outcome", "hallucinated", *RATIO_FIELDS),
)


@lru_cache(maxsize=4096)
def squash(name: str) -> str:
    """One form for `actual_output`, `actualOutput` and `Actual Output`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def squashed_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    return {squash(key): value for key, value in record.items()}


def pop_named(record: dict[str, Any], *names: str) -> Any:
    """Take out the first of these fields that the record has, however it is spelt."""
    keys = {squash(key): key for key in record}
    return next((record.pop(keys[name]) for name in map(squash, names) if name in keys), None)


def path_options(path: str) -> list[list[str]]:
    """The steps of each alternative in `a.b | c`. Constants have none and are left out."""
    options = (option.strip() for option in path.split("|"))
    return [split_path(option) for option in options if option and not option.startswith("=")]


def columns_named_by(mapping: Mapping[str, str]) -> list[str]:
    """Each name that a path could start from: `a.b` may be a column, or lie inside column `a`."""
    return [
        ".".join(steps[:length])
        for target, path in mapping.items()
        if not target.startswith("contexts.")
        for steps in path_options(path)
        for length in range(1, len(steps) + 1)
    ]


def check_field(target: str) -> None:
    """Check that a mapping may fill this field. Raises `ValueError` if not."""
    if target not in FIELDS:
        try:
            check_target(target)
        except ValueError:
            raise ValueError(
                f"`{target}` is not one of our fields. Write ours on the left and yours on the "
                f"right, as in answer=output.text. Ours are {', '.join(FIELDS)}, and parts such "
                "as labels.prompt or contexts.text."
            ) from None


def listed(names: Iterable[str]) -> str:
    """Names from a file, made short and safe for a terminal."""
    return phrasing.listed((phrasing.printable(name[:40]) for name in names), limit=12)
