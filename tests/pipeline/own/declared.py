"""One team's own signals, and events that carry them."""

import itertools

from tests.support.events import exchange

OWN = {
    "signals": {
        "toxicity": {"better": "lower", "page": True},
        "judge": {"better": "higher", "range": [1, 5]},
        "blocked": {"better": "lower"},
    },
    "checks": {
        "cites": {"must_match": r"\[\d+\]"},
        "keeps_addresses": {"must_not_match": r"\w@example\.com"},
    },
}

_numbers = itertools.count()


def score(id="r-1", timestamp=None, **scores):
    return {"type": "score", "id": id, "service": "shop", "timestamp": timestamp, "scores": scores}


def counted(scrape, signal):
    """How many values the score metrics have of it, and their sum."""
    names = ("rag_score_weight_total", "rag_weighted_score_total")
    return tuple(round(scrape.total(name, signal=signal), 6) for name in names)


def traffic(count, prompt="v7", cites=True, **scores):
    """Answers to different questions. Each score is given as values to go round."""
    return [
        exchange(
            f"own-{number}",
            query=f"How long is the warranty of kettle {number}?",
            answer=exchange()["answer"] + (" [1]" if cites else ""),
            labels={"prompt": prompt},
            session_id=f"s-{number}",
            scores={name: values[index % len(values)] for name, values in scores.items()},
        )
        for index, number in enumerate(itertools.islice(_numbers, count))
    ]
