from dataclasses import replace

import numpy as np

from monitor.review.documents.gaps import AskedQuestion, gap_topics
from monitor.scoring.results import Outcome, Score
from monitor.store.erasure import Subject, erase
from tests.review.documents.library import answer, traffic
from tests.support.scripted import ScriptedScorer

CRYPTO = ["Can I pay with Bitcoin?", "Do you accept bitcoin?", "Is Bitcoin fine for gift cards?"]
NORWAY = ["Do you ship to Norway?", "What is the postage to Norway?"]


class Scorer(ScriptedScorer):
    def _score(self, content):
        if content.answer == "I don't know.":
            return Score(Outcome.REFUSAL)
        score = super()._score(content)
        return replace(score, context_relevancy=0.0) if "Norway" in content.query else score


async def test_topics_are_listed_by_how_often_they_go_unanswered(site):
    refused = [answer("kb-1", query=one, answer="I don't know.", user_id="u") for one in CRYPTO * 2]
    await site.send(*traffic(32), *refused, *(answer("kb-2", query=one) for one in NORWAY))
    await site.score_all(Scorer())
    reply = await site.get("services/shop/documents")
    crypto, norway = reply["gaps"]
    assert (crypto["words"][0], crypto["kinds"], crypto["share"]) == (
        "bitcoin",
        {"refused": 6},
        0.75,
    )
    assert {one["query"] for one in crypto["questions"]} == set(CRYPTO)
    assert (norway["words"][0], norway["kinds"]) == ("norway", {"irrelevant_context": 2})
    assert reply["unanswered"] == {"count": 8, "read": 8, "rate": 0.2}
    assert CRYPTO[0] in (await site.page("/documents")).text

    await site.database.write(erase, Subject("user_id", "u"), site.clock.now)
    assert "itcoin" not in (await site.page("/documents")).text


def test_embeddings_join_questions_that_share_no_word():
    random = np.random.default_rng(0)
    centres = random.normal(size=(3, 64))

    def asked(topic, gap, count):
        vectors = centres[topic] + random.normal(size=(count, 64)) / 2
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return [AskedQuestion(f"{topic}", f"{topic} {n}", v, gap, 1) for n, v in enumerate(vectors)]

    questions = asked(0, "refused", 5) + asked(1, "refused", 20) + asked(1, None, 20)
    topics = gap_topics([*questions, *asked(2, None, 50), AskedQuestion("x", "?", None, None, 1)])
    found = [(one.questions[0]["id"], one.count, one.rate) for one in topics]
    assert found == [("1", 20, 0.5), ("0", 5, 1)]
