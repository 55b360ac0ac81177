"""Baselines and alerts go on across a change of scorer."""

import json
from functools import partial

import pytest
from structlog.testing import capture_logs

from monitor.durations import HOUR
from monitor.store.schema.drift_tables import incidents
from tests.cli.test_drift_commands import run
from tests.packaging.record_store import STORES
from tests.packaging.test_old_stores import restore
from tests.pipeline.drift import replicas
from tests.pipeline.drift.replicas import on_sqlite
from tests.pipeline.drift.test_baseline_changes import ACCEPT, REPORT
from tests.pipeline.drift.upgrading import (
    Rescaled,
    expire_texts,
    notices,
    save_as_first_release,
    saved_state,
    shown,
    upgrade,
)
from tests.scoring.fakes import FakeScorer
from tests.support.events import exchange

# One question throughout: the fake relevancy, and so its fall in a fault, depends on its words.
answers, broken, healthy = (
    partial(make, query=exchange()["query"])
    for make in (replicas.answers, replicas.broken, replicas.healthy)
)


async def firing(new_replica, kept="the fault's"):
    """A baseline of 0.95 whose texts have expired, and an alert."""
    old = new_replica()
    await old.take(healthy())
    expire_texts(old)
    await old.take(broken(40))
    if kept == "none":
        expire_texts(old)
    return old


def open_incidents(replica):
    return [row.resolved_at is None for row in replica.pipeline.rows(incidents)]


async def test_no_score_is_compared_before_the_baseline_is_carried_over(new_replica):
    old = new_replica()
    await old.take(healthy())
    new = new_replica(Rescaled())
    await new.take(healthy())
    assert (new.state(), new.gauge("baseline")) == ("rescoring", 0.95)
    assert "being scored again" in await notices(new)

    await old.score(healthy(10))  # A replica that has not been upgraded yet.
    with capture_logs() as logs:
        await upgrade(new, [])
    assert sum("has taken over" in line["event"] for line in logs) == 1
    assert new.gauge("baseline") == pytest.approx(0.57)
    assert (new.state(), new.gauge("active"), await notices(new)) == ("frozen", 0, "")
    assert saved_state(new).watches["faithfulness"].scores == 200
    assert (await shown(new))["source"] == "rescored"


@on_sqlite
async def test_later_answers_carry_a_baseline_whose_texts_have_expired(new_replica):
    old = new_replica()
    await old.take(healthy())
    expire_texts(old)
    await old.take(healthy(150))
    relevancy = old.gauge("baseline", "answer_relevancy")
    new = await upgrade(new_replica(Rescaled()), healthy(300))
    assert new.gauge("baseline") == pytest.approx(0.57)
    assert new.gauge("baseline", "answer_relevancy") == pytest.approx(0.6 * relevancy, abs=0.005)
    assert new.gauge("baseline", "hallucination_rate") == pytest.approx(0.05)
    assert (new.state(), open_incidents(new)) == ("frozen", [])


@on_sqlite
@pytest.mark.parametrize("has_text", [True, False])
async def test_fault_that_begins_with_the_upgrade_pages(new_replica, has_text):
    old = new_replica()
    await old.take(healthy())
    if not has_text:
        expire_texts(old)
    new = await upgrade(new_replica(Rescaled()), broken(150))
    assert (new.gauge("paging"), new.gauge("current")) == (1, 0)
    assert new.gauge("baseline") == pytest.approx(0.57 if has_text else 0.95)


@on_sqlite
async def test_answers_of_a_partial_fault_carry_the_healthy_level(new_replica):
    old = new_replica()
    await old.take(healthy())
    expire_texts(old)
    await old.take(answers(120, bad_every=2, prompt="v8"))
    new = await upgrade(new_replica(Rescaled()), answers(300, bad_every=2, prompt="v8"))
    assert (new.gauge("paging"), new.gauge("baseline")) == (1, pytest.approx(0.57))
    assert new.gauge("current") == pytest.approx(0.3, abs=0.01)
    assert (await shown(new))["drift"]["suspect"]["value"] == "v8"
    await new.take(healthy(300))
    assert open_incidents(new) == [False]


@on_sqlite
@pytest.mark.parametrize("kept", ["the fault's", "none"])
@pytest.mark.parametrize(("highest", "lowest"), [(1, 0), (0.8, 0), (1, 0.2)])
async def test_alert_is_held_until_the_scores_rise(new_replica, kept, highest, lowest):
    await firing(new_replica, kept)
    new = await upgrade(new_replica(Rescaled("fake-2", highest, lowest)), broken(250))
    assert (new.gauge("paging"), new.gauge("baseline"), open_incidents(new)) == (1, 0.95, [True])
    assert (await shown(new))["state"] == "held"

    await new.take(healthy(350))
    assert open_incidents(new) == [False]
    assert new.gauge("baseline") == pytest.approx(lowest + 0.95 * (highest - lowest), abs=0.01)


@on_sqlite
async def test_scorer_that_is_blind_to_the_fault_does_not_end_its_alert(new_replica):
    await firing(new_replica)
    new = await upgrade(new_replica(Rescaled(highest=1, lowest=0.95)), broken(250))
    assert new.gauge("paging") == 1


@on_sqlite
async def test_fix_that_goes_out_with_the_upgrade_ends_a_held_alert(new_replica):
    await firing(new_replica, "none")
    new = await upgrade(new_replica(FakeScorer("fake-2")), healthy(250))
    assert open_incidents(new) == [False]


@on_sqlite
async def test_held_alert_says_what_to_do_and_a_person_can_end_it(new_replica):
    await firing(new_replica, "none")
    with capture_logs() as logs:
        new = await upgrade(new_replica(Rescaled()), broken(250))
    assert sum("is held open" in line["event"] for line in logs) == 1
    assert "Learning waits" in await notices(new)
    assert new.gauge("baseline", "context_relevancy") is None
    await new.baselines.change("shop", "accept", ACCEPT)
    await new.catch_up()
    assert (new.gauge("paging"), new.gauge("paging", "hallucination_rate")) == (0, 1)


@on_sqlite
async def test_held_alert_outlasts_a_replica_of_the_first_release(new_replica):
    await firing(new_replica, "none")
    new = await upgrade(new_replica(Rescaled(highest=1)), broken(10))
    save_as_first_release(new)
    await new.take(broken(200))
    assert new.gauge("paging") == 1
    await new.take(healthy(200))
    assert open_incidents(new) == [False]


@on_sqlite
async def test_healthy_service_without_text_learns_again_and_says_so(new_replica):
    old = new_replica()
    await old.take(healthy())
    expire_texts(old)
    new = await upgrade(new_replica(Rescaled()), healthy(10))
    assert [(await shown(new))[name] for name in ("state", "version")] == ["learning", 2]
    assert "being learned again" in await notices(new)
    await new.take(healthy(200))
    assert (new.state(), open_incidents(new), await notices(new)) == ("frozen", [], "")


@on_sqlite
@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ({"report": REPORT}, 0.9),
        ({"scores": [{"faithfulness": float(n % 10 > 0)} for n in range(200)]}, 0.9),
    ],
)
async def test_imported_baseline_is_carried_by_live_answers(new_replica, source, mean):
    old = new_replica()
    await old.baselines.change("shop", "set", source)
    await old.take(healthy(200))
    new = await upgrade(new_replica(Rescaled()), healthy(10))
    assert (new.state(), new.gauge("baseline")) == ("frozen", pytest.approx(0.6 * mean, abs=0.005))


@on_sqlite
async def test_second_upgrade_starts_from_the_first_scorers_answers(new_replica):
    await new_replica().take(healthy() + broken())
    await upgrade(new_replica(Rescaled()), broken(3))
    third = await upgrade(new_replica(Rescaled("fake-3", 0.8)), broken(3))
    assert (third.gauge("baseline"), open_incidents(third)) == (pytest.approx(0.76), [True])


@on_sqlite
async def test_roll_back_restores_the_baseline_without_any_text(new_replica, clock):
    old = await firing(new_replica, "none")
    await upgrade(new_replica(Rescaled()), broken(10))
    clock.now += HOUR
    await upgrade(old, broken(20))
    assert (old.state(), old.gauge("baseline"), old.gauge("paging")) == ("frozen", 0.95, 1)
    await old.take(healthy(200))
    assert open_incidents(old) == [False]


@on_sqlite
@pytest.mark.parametrize("has_text", [True, False])
async def test_store_of_the_first_release_keeps_its_incident(new_replica, store, clock, has_text):
    restore(STORES / "0.1.0.sql", store, None)
    clock.now = json.loads((STORES / "0.1.0.json").read_bytes())["time"]
    new = new_replica(Rescaled(highest=0.8))
    [before] = new.pipeline.rows(incidents)
    if not has_text:
        expire_texts(new)
    await upgrade(new, answers(200, bad_every=1, prompt="v2"))
    assert [(row.id, row.resolved_at) for row in new.pipeline.rows(incidents)] == [
        (before.id, None)
    ]
    assert (new.gauge("paging"), new.gauge("baseline")) == (
        1,
        pytest.approx(0.8 if has_text else 1),
    )


def test_backtest_holds_an_alert_across_a_change_of_scorer(tmp_path):
    parts = [(1100, 0.9, "a"), (100, 0.1, "a"), (1500, 0.2, "b"), (200, 1, "b")]
    rows = [{"faithfulness": level, "fingerprint": by} for n, level, by in parts for _ in range(n)]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lines = run("backtest", tmp_path / "s.jsonl", "--format", "jsonl").stdout.splitlines()
    fired, resolved = map(json.loads, lines)
    assert fired["index"] < 1200 and resolved["index"] > 2700
