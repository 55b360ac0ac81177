import pytest

from monitor.canary.releases import CanaryQuery, GivenVerdict, ReleaseKey
from monitor.durations import DAY, HOUR
from monitor.events.sampling import sample_point
from monitor.store.canary.releases import load_releases, save_verdict
from monitor.store.schema.tables import evaluations
from tests.support.events import exchange, request, response

V2 = ReleaseKey("shop", "prompt", "v2")


def labelled(value, count, prefix=None, make=exchange):
    return [make(f"{prefix or value}-{n}", labels={"prompt": value}) for n in range(count)]


def mixed(count, prefix="m"):
    """Every twentieth is of v2."""
    values = ("v1" if n % 20 else "v2" for n in range(count))
    return [exchange(f"{prefix}-{n}", labels={"prompt": one}) for n, one in enumerate(values)]


def chances(pipeline, value, prefix=""):
    rows = pipeline.rows(evaluations)
    own = (row for row in rows if row.labels.get("prompt") == value)
    return [row.inclusion for row in own if row.event_id.startswith(prefix)]


async def with_history(new_pipeline, **settings):
    pipeline = new_pipeline(**{"sample_rate": 0.05} | settings)
    await pipeline.send(*labelled("v1", 100))
    return pipeline


async def test_a_new_release_is_sampled_more_on_every_replica_and_weighs_no_more(new_pipeline):
    first, second = await with_history(new_pipeline), new_pipeline(sample_rate=0.05)
    events = mixed(2000)
    await first.send(*events[:1000])
    await second.send(*events)  # Half of them are redeliveries.

    assert set(chances(first, "v1")) == {0.05}
    assert set(chances(first, "v2")) == {0.5}
    assert sum(1 / chance for chance in chances(first, "v2")) == pytest.approx(100, rel=0.25)
    rows = first.rows(evaluations)
    plain = [row for row in rows if sample_point("shop", row.event_id) < 0.05]
    assert [row for row in rows if row.drift_pending] == plain
    await first.score_all()
    stood_for = first.scrape().total("rag_score_weight_total", signal="refusal_rate")
    assert stood_for == pytest.approx(sum(1 / row.inclusion for row in rows))
    release = next(one for one in first.database.read_now(load_releases, "shop") if one.key == V2)
    assert (release.requests, release.extra_scores) == (100, len(rows) - len(plain))


async def test_halves_agree_when_only_the_later_one_names_the_release(new_pipeline):
    first, second = await with_history(new_pipeline), new_pipeline(sample_rate=0.05)
    await first.send(*(request(f"v2-{n}") for n in range(300)))
    await second.send(*labelled("v2", 300, make=response))
    await first.score_all()

    rows = [row for row in first.rows(evaluations) if row.labels["prompt"] == "v2"]
    assert min(row.inclusion for row in rows) == 0.1
    assert {f"v2-{n}" for n in range(300) if sample_point("shop", f"v2-{n}") < 0.1} <= {
        row.event_id for row in rows
    }
    assert all(row.outcome == "scored" and row.question_key for row in rows)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"sample_rate": 0}, set()),
        ({"canary_extra_scores": 0}, {0.05}),
        ({"services": {"shop": {"canary_extra_scores": 0}}}, {0.05}),
        ({"feedback_window": 0}, {0.05}),  # The text of the others is not even read.
        ({"max_backlog": 40}, {0.05}),
    ],
)
async def test_sampling_stays_as_it_is(new_pipeline, settings, expected):
    pipeline = await with_history(new_pipeline, **settings)
    await pipeline.send(*labelled("v1", 100, "more"), *labelled("v2", 200))
    assert set(chances(pipeline, "v2")) == expected


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_values_that_were_there_from_the_start_are_not_new(new_pipeline):
    pipeline = new_pipeline(sample_rate=0.2)
    await pipeline.send(*mixed(600))
    assert set(chances(pipeline, "v2")) == {0.2}


async def test_it_ends_with_the_allowance_or_a_verdict_and_resumes_after_a_fix(new_pipeline, clock):
    pipeline = await with_history(new_pipeline, canary_extra_scores=25)

    async def rates(prefix):
        await pipeline.send(*labelled("v2", 200, prefix))
        return set(chances(pipeline, "v2", prefix))

    assert min(await rates("a")) == 0.1
    given = GivenVerdict("rollback", clock.now, clock.now)
    await pipeline.database.write(save_verdict, CanaryQuery(V2), "", given)
    assert await rates("b") == {0.05}
    clock.now += HOUR
    assert 0.1 in await rates("c")
    await rates("d")
    assert await rates("e") == {0.05}
    assert sum(not row.drift_pending for row in pipeline.rows(evaluations)) == 25


async def test_a_label_that_is_always_new_soon_raises_nothing(new_pipeline, clock):
    pipeline = await with_history(new_pipeline)
    for day in range(3):
        values = [f"{day}-{n}" for n in range(200)]
        await pipeline.send(*(exchange(value, labels={"prompt": value}) for value in values))
        clock.now += DAY + 1

    assert 0 < sum(row.inclusion > 0.05 for row in pipeline.rows(evaluations)) <= 3 * 10
    assert len(pipeline.database.read_now(load_releases, "shop")) == 50 + 1
