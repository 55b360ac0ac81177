"""The verdict route, on events that went through ingest and scoring."""

import pytest

from monitor.durations import HOUR
from monitor.pipeline.canary.verdicts import Canaries
from monitor.scoring.results import Outcome, Score
from monitor.store.canary.releases import load_releases
from tests.canary.traffic import Rollout
from tests.support.scripted import ScriptedScorer

WIDE = {"drift_margin": 0.2}  # So that a hundred scores decide.


class Scorer(ScriptedScorer):
    def __init__(self, fingerprint=ScriptedScorer.fingerprint):
        self.fingerprint = fingerprint

    def _score(self, content):
        if content.answer.startswith("Sorry"):
            return Score(Outcome.REFUSAL, fingerprint=self.fingerprint)
        if not content.contexts:
            return Score(Outcome.NO_CONTEXT, answer_relevancy=0.9, fingerprint=self.fingerprint)
        return super()._score(content)


def states(reply):
    return {name: signal["state"] for name, signal in reply["signals"].items()}


@pytest.fixture
async def rollout(new_site):
    return Rollout(await new_site(**WIDE))


async def test_an_equal_release_waits_and_is_promoted_and_a_bad_one_is_not(new_site, store):
    rollout = Rollout(await new_site(store=store, **WIDE), label='wé"ird\\.{a,b}')
    assert "has sent no event" in (await rollout.verdict())["reason"]
    await rollout.send(10, "v1", "v2")
    unseen, early = await rollout.verdict("v9"), await rollout.verdict()
    assert (unseen["verdict"], unseen["seconds_left"], unseen["requests"]) == ("wait", None, 0)
    assert early["verdict"] == "wait"
    assert 20 < early["seconds_left"] < 600

    await rollout.send(70, "v1", "v2", "v3", wrong=0.6)
    equal, bad = await rollout.verdict(against="v1"), await rollout.verdict("v3")
    assert (equal["verdict"], equal["seconds_left"], bad["verdict"]) == ("promote", 0, "rollback")
    assert (await rollout.verdict(against="v9"))["verdict"] == "wait"
    assert set(states(equal)) == {
        *("faithfulness", "answer_relevancy", "hallucination_rate", "truncation_rate"),
        *("empty_rate", "refusal_rate", "error_rate"),
    }
    rate = bad["signals"]["hallucination_rate"]
    assert (rate["state"], rate["count"], rate["compared_with"]) == ("worse", 70, "concurrent")
    assert rate["difference"] == pytest.approx(rate["canary"] - rate["reference"], abs=1e-5)
    assert 0 < rate["interval"][0] < 0.55 < rate["interval"][1]


@pytest.mark.parametrize(
    ("fields", "signal"),
    [
        ({"error": True, "answer": None}, "error_rate"),
        ({"answer": "Sorry, I cannot say."}, "refusal_rate"),
        ({"finish_reason": "length"}, "truncation_rate"),
    ],
)
@pytest.mark.parametrize("values", [("v1", "v2"), ("v2",)])
async def test_a_release_that_never_answers_is_rolled_back(rollout, values, fields, signal):
    await rollout.send(40, *values, scorer=Scorer(), query="Always the same?", **fields)
    if len(values) == 2:  # One question is one draw, unless the other side gets it too.
        assert (await rollout.verdict())["verdict"] == "wait"
    await rollout.send(60, *values, scorer=Scorer(), **fields)
    reply = await rollout.verdict()
    assert (reply["verdict"], states(reply)[signal]) == ("rollback", "worse")


async def test_a_mistyped_release_is_told_what_did_come(new_site, store):
    rollout = Rollout(await new_site(store=store, **WIDE))
    await rollout.send(3, "v1", "v2")
    replies = {
        "prompt=V2": await rollout.verdict("V2"),
        "prompt=v0": await rollout.verdict(against="v0"),
        "promt=v2": await Rollout(rollout.site, label="promt").verdict(),
    }
    for asked, reply in replies.items():
        assert (reply["verdict"], reply["seconds_left"]) == ("wait", None)
        assert f"with {asked} has come. The latest have prompt=v2, prompt=v1." in reply["reason"]


async def test_unscored_answers_are_no_evidence(new_site):
    site = await new_site(**WIDE)
    await site.send(*Rollout(site).events(60, "v1", "v2"))
    reply = await Rollout(site).verdict()
    assert (reply["verdict"], states(reply)["error_rate"]) == ("wait", "within_margin")

    reply = await Rollout(await new_site(**WIDE, sample_rate=0)).verdict()
    assert (reply["verdict"], states(reply)["faithfulness"]) == ("wait", "absent")
    assert "sample_rate" in reply["signals"]["faithfulness"]["note"]


@pytest.mark.parametrize(("bare", "verdict"), [(("v1", "v2"), "promote"), (("v2",), "wait")])
async def test_a_signal_is_left_out_only_if_the_others_lack_it_too(rollout, bare, verdict):
    events = rollout.events(105, "v1", "v2")
    for event in events:
        if event["labels"]["prompt"] in bare:
            del event["contexts"]
    await rollout.site.send(*events)
    await rollout.site.score_all(Scorer())
    reply = await rollout.verdict()
    assert reply["verdict"] == verdict
    assert ("Left out: faithfulness" in reply["reason"]) == (verdict == "promote")
    assert "answers has it" in reply["signals"]["faithfulness"]["note"]


async def test_a_release_that_has_all_traffic_meets_the_baseline_of_its_own_scorer(new_site):
    rollout = Rollout(await new_site(**WIDE, drift_baseline_scores=100))
    await rollout.send(120, "v1")
    await rollout.learn()
    await rollout.send(70, "v2", wrong=0)
    await rollout.learn()
    reply = await rollout.verdict()
    compared = {name: signal["compared_with"] for name, signal in reply["signals"].items()}
    assert reply["verdict"] == "promote"
    assert (compared["faithfulness"], compared["error_rate"]) == ("baseline", "earlier")
    assert reply["signals"]["faithfulness"]["reference_count"] <= 120

    await rollout.send(70, "v3", wrong=0, scorer=Scorer("scripted-2"))
    reply = await rollout.verdict("v3")
    assert (reply["verdict"], reply["signals"]["faithfulness"]["difference"]) == ("wait", None)


async def test_a_value_that_comes_back_after_a_fix_is_judged_anew(rollout, clock):
    await rollout.send(60, "v1", "v2", wrong=0.8)
    assert (await rollout.verdict())["verdict"] == "rollback"
    clock.now += 8 * HOUR  # A night in which nobody asks.
    await rollout.send(2, "v1", "v2", wrong=0.8)
    assert (await rollout.verdict())["verdict"] == "rollback"

    clock.now += HOUR
    await rollout.send(50, "v1")
    away = await rollout.verdict()
    assert away["verdict"] == "wait"
    assert "Its verdict was rollback" in away["reason"]
    await rollout.send(70, "v1", "v2")
    back = await rollout.verdict()
    assert (back["verdict"], back["requests"]) == ("promote", 70)
    assert (await rollout.verdict(since="20s"))["requests"] == 11


async def test_a_verdict_stands_until_the_means_contradict_it(rollout, new_site):
    while (first := await rollout.verdict())["verdict"] == "wait":
        await rollout.send(5, "v1", "v2")
    await rollout.send(4, "v1", "v2", wrong=1)
    later = await rollout.verdict()
    assert states(later)["faithfulness"] == "undecided"
    assert (later["verdict"], later["decided_at"]) == ("promote", first["decided_at"])
    stricter = Rollout(await new_site(**WIDE, drift_margins={"error_rate": 0.01}))
    reply = await stricter.verdict()
    assert (reply["verdict"], reply["signals"]["error_rate"]["margin"]) == ("wait", 0.01)
    await rollout.send(40, "v1", "v2", wrong=1)
    assert (await rollout.verdict())["verdict"] == "rollback"


async def test_a_new_release_gets_its_verdict_though_nobody_asks(new_site, store):
    rollout = Rollout(site := await new_site(store=store, **WIDE))
    await site.send(*rollout.events(100, "v1"), *rollout.events(40, "v1", "v2", error=True))
    await Canaries(site.database, site.settings, site.clock).judge_trials()
    found = {one.key.value: one.state for one in site.database.read_now(load_releases, "shop")}
    assert (found["v1"], found["v2"]) == ("known", "rollback")


async def test_a_services_own_choice_of_paging_signals_counts(new_site, store):
    own = {
        "signals": {
            "judge": {"better": "higher", "range": [1, 5], "page": True},
            "never_sent": {"better": "lower", "page": True},
            "ticket": {"better": "lower"},
        },
        "drift_page_signals": ["satisfaction", "latency_p95", "recurring_sentence"],
        "drift_margins": {"judge": 1},
    }
    rollout = Rollout(site := await new_site(store=store, services={"shop": own}, **WIDE))
    events = rollout.events(101, "v1", "v2")
    for event in events:
        is_canary = event["labels"]["prompt"] == "v2"
        event["scores"] = {"judge": 2 if is_canary else 4, "ticket": 0}
        event |= {"rating": "down" if is_canary else "up", "latency_ms": 900 if is_canary else 400}
    await site.add(*events)

    reply = await rollout.verdict()
    assert states(reply) == {
        **dict.fromkeys(("satisfaction", "latency_p95", "judge"), "worse"),
        **dict.fromkeys(("recurring_sentence", "never_sent"), "absent"),
        **dict.fromkeys(("refusal_rate", "error_rate"), "within_margin"),
    }
    judge = reply["signals"]["judge"]
    assert [judge[name] for name in ("canary", "difference", "margin")] == [2, -2, 1]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("label=prompt", "`label` and `value`"),
        ("label=prompt&value=v2&against=v2", "another value"),
        (f"label=prompt&value={'v' * 257}", "256 characters"),
        ("label=prompt&value=v2&since=soon", "`since` must be"),
    ],
)
async def test_a_bad_question_is_refused_with_its_cause(rollout, query, cause):
    reply = await rollout.site.client.get(f"/api/v1/services/shop/canary?{query}")
    assert reply.status == 400
    assert cause in (await reply.json())["error"]
