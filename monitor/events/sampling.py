"""Which answers get scored. Every choice is a hash, so replicas and replays agree."""

from hashlib import blake2b

# Past its limit, the share of the sample that is kept halves with each further tenth of the limit.
_HALVING_SHARE = 0.1


def sample_point(service: str, event_id: str) -> float:
    """Uniform in [0, 1). An exchange is sampled when its point is under the rate."""
    digest = blake2b(f"{service}\0{event_id}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def rate_with_floor(rate: float, min_per_hour: int, requests_per_hour: int) -> float:
    return max(rate, min(1.0, min_per_hour / max(requests_per_hour, 1)))


def share_to_keep(backlog: int, limit: int) -> float:
    """The share of newly sampled answers that may join a backlog of this size.

    It never reaches 0, so each answer keeps a known chance and a weighted mean stays unbiased.
    An overload of 1,000 times settles at twice the limit.
    """
    if backlog < limit:
        return 1.0
    halvings = (backlog - limit + 1) / (limit * _HALVING_SHARE)
    return float(0.5 ** min(halvings, 40))
