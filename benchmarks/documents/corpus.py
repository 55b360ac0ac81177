"""A simulated corpus: popular and rare documents, retrieved with their neighbours."""

from dataclasses import dataclass

import numpy as np

from monitor.events.documents import document_key
from monitor.store.documents.reading import AnswerColumns

BOILERPLATE = "terms"
USUAL_RATE = 0.1


@dataclass
class Corpus:
    """Questions pick a document by Zipf's law. Three of its eight nearest come with it."""

    random: np.random.Generator
    size: int
    spread: float = 0.2  # The deviation of healthy documents' log-odds of failing.

    def __post_init__(self):
        popularity = 1 / (np.arange(self.size) + 10)
        self._popularity = self.random.permutation(popularity / popularity.sum())
        odds = USUAL_RATE / (1 - USUAL_RATE) * self.random.lognormal(0, self.spread, self.size)
        self.rates = odds / (1 + odds)

    def retrieve(self, count):
        """A row of documents for each answer, the one that was asked about first."""
        asked = self.random.choice(self.size, count, p=self._popularity)
        steps = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
        near = steps[np.argsort(self.random.random((count, 8)))[:, :3]]
        return np.column_stack([asked, (asked[:, None] + near) % self.size])

    def failures(self, retrieved, culprits=(), rate=0.0):
        chances = np.where(has_any(retrieved, culprits), rate, self.rates[retrieved[:, 0]])
        return self.random.random(len(retrieved)) < chances

    def pick(self, retrieved, times, count=3):
        """Documents that were retrieved about so many times."""
        distance = np.abs(np.bincount(retrieved.ravel(), minlength=self.size) - times)
        return np.argsort(distance + self.random.random(self.size))[:count].tolist()


def has_any(retrieved, documents):
    return np.isin(retrieved, documents).any(axis=1)


def names(row):
    return (*(f"kb-{number}" for number in row), BOILERPLATE)


def stored_columns(retrieved, failed):
    """As the store gives them to the ranking."""
    keys = {n: document_key(f"kb-{n}") + " " for n in np.unique(retrieved).tolist()}
    last = document_key(BOILERPLATE) + " "
    documents, count = (
        ["".join(map(keys.get, row)) + last for row in retrieved.tolist()],
        len(failed),
    )
    ids, times, labels, sessions, inclusions = ([one] * count for one in ("r", 0, "{}", None, 1))
    return AnswerColumns(ids, times, documents, labels, sessions, inclusions, failed.tolist())
