"""Own signals have baselines and drift as ours do, and follow their declarations."""

import pytest

from monitor.drift.incident import Ending
from monitor.errors import UserError
from monitor.review.incidents.details import worst_answers
from monitor.store.review.incidents import latest_incidents
from tests.pipeline.drift.replicas import on_sqlite
from tests.pipeline.own.declared import OWN, score, traffic
from tests.scoring.fakes import FakeScorer

HEALTHY = {"toxicity": [0.01, 0.05, 0], "judge": [4, 5, 4, 4]}


def incidents(replica):
    return replica.database.read_now(latest_incidents, "shop")


def with_judge(**declaration):
    return OWN | {"signals": OWN["signals"] | {"judge": {"better": "higher"} | declaration}}


async def test_unsampled_answers_page_with_their_suspect_and_worst_answers(new_replica):
    replica = new_replica(**OWN, sample_rate=0)
    await replica.take(traffic(120, **HEALTHY))
    assert replica.gauge("baseline", "judge") == pytest.approx(4.25)
    await replica.take(traffic(40, "v8", cites=False, toxicity=[0.6, 0.9], judge=[1, 2]))

    paging = {name: replica.gauge("paging", name) for name in ("toxicity", "judge", "cites")}
    assert paging == {"toxicity": 1, "judge": 0, "cites": 0}
    assert replica.gauge("ticket", "judge") == replica.gauge("ticket", "cites") == 1
    assert replica.gauge("current", "judge") == pytest.approx(1.5, abs=0.1)
    [incident] = incidents(replica)
    assert incident.chief_signal == "toxicity"
    assert {alarm.suspect.segment for alarm in incident.alarms.values()} == {"prompt=v8"}
    assert incident.alarms["cites"].stage == "generation"
    worst = replica.database.read_now(worst_answers, incident, 5).answers
    assert [answer["scores"]["toxicity"] for answer in worst] == [0.9] * 5

    await replica.take(traffic(150, **HEALTHY))
    assert incidents(replica)[0].ending == Ending.RECOVERED


@on_sqlite
async def test_scores_that_come_first_wait_for_their_labels_but_not_for_ever(new_replica):
    replica = new_replica(**OWN, sample_rate=0)
    await replica.take(traffic(120, **HEALTHY))
    late = traffic(40, "v8", toxicity=[0])
    await replica.take([score(one["id"], judge=1) for one in late])
    assert replica.gauge("active", "judge") == 0
    await replica.take(late)  # Their sessions have counted for `toxicity` too.
    assert incidents(replica)[0].alarms["judge"].suspect.segment == "prompt=v8"

    await replica.take([score(f"lone-{number}", toxicity=1) for number in range(40)])
    assert replica.gauge("active", "toxicity") == 0
    replica.pipeline.clock.now += replica.pipeline.settings.join_timeout
    await replica.take([])
    assert replica.gauge("paging", "toxicity") == 1


@on_sqlite
@pytest.mark.parametrize(("margins", "fires"), [({}, 1), ({"judge": 1.5}, 0)])
async def test_a_margin_is_in_the_signals_own_units(new_replica, margins, fires):
    replica = new_replica(signals=OWN["signals"], drift_margins=margins, sample_rate=0)
    await replica.take(traffic(120, judge=[4, 5]))
    await replica.take(traffic(150, judge=[3, 4]))
    assert replica.gauge("active", "judge") == fires


@on_sqlite
async def test_a_change_of_our_scorer_leaves_own_baselines_alone(new_replica):
    before = new_replica(**OWN, keep_text=False)
    await before.take(traffic(120, **HEALTHY))
    scorer = FakeScorer()
    scorer.fingerprint = "another"
    after = new_replica(scorer, **OWN, keep_text=False)
    await after.take(traffic(10, **HEALTHY))
    while await after.worker.rescore():
        pass
    await after.catch_up()
    assert after.gauge("baseline_version") == 2
    assert (after.gauge("baseline_version", "judge"), after.state("judge")) == (1, "frozen")


@on_sqlite
async def test_a_new_definition_learns_again_and_a_rollback_restores(new_replica):
    first = new_replica(**OWN, sample_rate=0)
    await first.take(traffic(120, **HEALTHY))
    await first.take(traffic(40, judge=[1]))

    changed = new_replica(**with_judge(range=[0, 100]), sample_rate=0)
    await changed.take(traffic(120, judge=[2, 4]))
    assert incidents(changed)[0].ending == Ending.BASELINE_CHANGED
    assert incidents(changed)[0].signal("judge").scale == 5
    assert changed.gauge("baseline", "judge") == pytest.approx(3)
    assert changed.gauge("baseline_version", "toxicity") == 1
    with pytest.raises(UserError, match="another definition"):
        await changed.baselines.change("shop", "undo", {"signals": ["judge"]})

    await first.take([])
    assert first.gauge("baseline", "judge") == pytest.approx(4.25)


@on_sqlite
async def test_a_removed_signal_stops_firing_but_a_command_without_settings_keeps_it(new_replica):
    replica = new_replica(**OWN, sample_rate=0)
    await replica.take(traffic(120, **HEALTHY))
    await replica.take(traffic(40, toxicity=[0.9], judge=[2]))

    bare = new_replica(sample_rate=0)
    view = await bare.baselines.change("shop", "accept", {"signals": ["judge"], "reason": "Meant."})
    assert view["signals"]["judge"]["baseline"] == pytest.approx(2)
    assert view["signals"]["toxicity"]["drift"]["severity"] == "page"

    await bare.take([])
    assert bare.gauge("paging", "toxicity") is None
    assert incidents(bare)[0].resolved_at is not None
