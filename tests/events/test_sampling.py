from hashlib import blake2b

from monitor.events.sampling import sample_point, share_to_keep


def test_the_hash_never_changes_since_old_and_new_replicas_must_agree():
    digest = blake2b(b"shop\0r-1", digest_size=6).hexdigest()
    assert sample_point("shop", "r-1") == int(digest, 16) / 16**12


def test_services_sample_their_ids_independently():
    first, second = ({n for n in range(20_000) if sample_point(s, str(n)) < 0.1} for s in "ab")
    assert 1850 < len(first) < 2150
    assert 150 < len(first & second) < 250


def test_shedding_starts_at_the_limit_and_never_takes_all():
    assert share_to_keep(999, 1000) == 1
    assert share_to_keep(1099, 1000) == 0.5
    assert 0 < share_to_keep(10**9, 1000) < 1e-9
