"""A small corpus, and answers drawn from it that the scripted scorer can judge."""

import itertools
import random

from monitor.review.documents.recorder import DocumentRecorder
from tests.support.events import exchange

TERMS = {"id": "terms", "text": "Prices include tax."}
INVENTED = "Every kettle comes with free coffee."

_numbers = itertools.count()


def document(name):
    return {"id": name, "text": f"The page on model {sum(map(ord, name))} lists its parts."}


def answer(*contexts, fails=False, **fields):
    """An exchange that answers from its first context, unless it fails."""
    number = next(_numbers)
    found = [document(one) if isinstance(one, str) else one for one in contexts]
    text = INVENTED if fails else found[0]["text"]
    fields = {"query": f"What is in box {number}?", "answer": text} | fields
    return exchange(f"d-{number}", contexts=[*found, TERMS], **fields)


def traffic(count, stale=(), size=12, **fields):
    """Two documents an answer. One answer in 20 fails, as do all that have a stale document."""
    chance = random.Random(count)
    pairs = (chance.sample([f"kb-{n}" for n in range(size)], 2) for _ in range(count))
    return [
        answer(*pair, fails=index % 20 == 0 or not set(pair).isdisjoint(stale), **fields)
        for index, pair in enumerate(pairs)
    ]


def failing(context, count=12, **fields):
    return [answer(context, f"kb-{n % 12}", fails=True, **fields) for n in range(count)]


async def suspects(site, service="shop", **parameters):
    return (await site.get(f"services/{service}/documents", **parameters))["documents"]


async def suspect_ids(site, **parameters):
    return [one["id"] for one in await suspects(site, **parameters)]


async def record(site):
    """Do what a replica that has just started does in the background."""
    recorder = DocumentRecorder(site.runtime, site.settings)
    await recorder.record_votes()
    while await recorder.record_earlier():
        pass
