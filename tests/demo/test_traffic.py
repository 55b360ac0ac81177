from collections import Counter

from monitor.demo.traffic import BAD, HEALTHY, Traffic


def test_one_seed_gives_one_stream_and_another_gives_new_ids():
    first, again, other = (Traffic(seed).events(HEALTHY, 50) for seed in (1, 1, 2))
    assert first == again
    assert {event["id"] for event in first}.isdisjoint(event["id"] for event in other)


def test_traffic_is_varied():
    events = Traffic().events(HEALTHY, 1000)
    requests = [event for event in events if "query" in event]
    answers = [event for event in requests if "answer" in event]
    assert len({event["id"] for event in requests}) == 1000
    assert len({event["query"] for event in requests}) > 30
    assert len({event["answer"] for event in answers}) > 150
    assert {len(event["contexts"]) for event in answers} >= {2, 3, 4}
    assert max(Counter(event["session_id"] for event in requests).values()) > 1
    assert 0 < sum("error" in event for event in requests) < 20
    assert {event["rating"] for event in events if "rating" in event} == {"up", "down"}


def test_users_like_the_bad_release_less():
    def approval(release):
        ratings = Counter(event.get("rating") for event in Traffic().events(release, 1000))
        return ratings["up"] / (ratings["up"] + ratings["down"])

    assert approval(BAD) < 0.6 < 0.8 < approval(HEALTHY)
