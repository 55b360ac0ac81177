"""The values of each service's release labels, and the verdicts that were given."""

from collections.abc import Collection, Sequence
from dataclasses import asdict
from hashlib import sha256

import sqlalchemy as sa

from monitor.canary.releases import CanaryQuery, GivenVerdict, Release, ReleaseKey
from monitor.store.dialects import insert
from monitor.store.schema.canary_tables import canary_verdicts, releases

_RELEASES = sa.select(*(column for column in releases.c if column.name != "judged_requests"))


def load_releases(connection: sa.Connection, service: str) -> list[Release]:
    """The newest first."""
    query = _RELEASES.filter_by(service=service)
    rows = connection.execute(query.order_by(releases.c.first_seen.desc(), releases.c.value))
    return [Release(ReleaseKey(*row[:3]), *row[3:]) for row in rows]


def add_to_releases(connection: sa.Connection, additions: Sequence[Release]) -> None:
    """Add the requests and extra scores to each release's, or start its row."""
    statement, old = insert(connection, releases), releases.c
    new = statement.excluded
    changes = {
        "requests": old.requests + new.requests,
        "extra_scores": old.extra_scores + new.extra_scores,
        "last_seen": sa.case((new.last_seen > old.last_seen, new.last_seen), else_=old.last_seen),
    }
    # In order, so that replicas that add to the same rows cannot deadlock.
    ordered = sorted(additions, key=lambda release: release.key)
    rows = [{**asdict(one), **one.key._asdict()} for one in ordered]
    for row in rows:
        del row["key"]
    if rows:
        upsert = statement.on_conflict_do_update(index_elements=releases.primary_key, set_=changes)
        connection.execute(upsert, rows)


def renew_trials(connection: sa.Connection, keys: Collection[ReleaseKey]) -> None:
    for key in sorted(keys):
        statement = releases.update().filter_by(**key._asdict())
        connection.execute(statement.values(state="trial", judged_requests=0))


def forget_releases(connection: sa.Connection, keys: Collection[ReleaseKey]) -> None:
    for key in sorted(keys):
        connection.execute(releases.delete().filter_by(**key._asdict()))


def due_trials(connection: sa.Connection) -> list[ReleaseKey]:
    """The new releases whose requests have grown by a tenth since they were last judged."""
    query = sa.select(*releases.primary_key).where(_is_due()).order_by(releases.c.first_seen)
    return [ReleaseKey._make(row) for row in connection.execute(query)]


def claim_trial(connection: sa.Connection, key: ReleaseKey) -> bool:
    """False if another replica has just done so."""
    statement = releases.update().filter_by(**key._asdict()).where(_is_due())
    return bool(connection.execute(statement.values(judged_requests=releases.c.requests)).rowcount)


def _is_due() -> sa.ColumnElement[bool]:
    columns = releases.c
    return (columns.state == "trial") & (10 * columns.requests > 11 * columns.judged_requests + 200)


def load_verdict(connection: sa.Connection, query: CanaryQuery, terms: str) -> GivenVerdict | None:
    columns = canary_verdicts.c["verdict", "decided_at", "until"]
    row = connection.execute(sa.select(*columns).filter_by(**_verdict_key(query, terms))).first()
    return GivenVerdict(*row) if row else None


def save_verdict(
    connection: sa.Connection, query: CanaryQuery, terms: str, given: GivenVerdict
) -> None:
    """Remember it. The usual comparison's verdict also ends the release's heavier sampling."""
    statement = insert(connection, canary_verdicts).values(
        _verdict_key(query, terms) | asdict(given)
    )
    key = canary_verdicts.primary_key
    connection.execute(statement.on_conflict_do_update(index_elements=key, set_=asdict(given)))
    if query.against is None:
        release = releases.update().filter_by(**query.release._asdict())
        connection.execute(release.where(releases.c.state != "known").values(state=given.verdict))


def expire_releases(connection: sa.Connection, before: float) -> None:
    connection.execute(releases.delete().where(releases.c.last_seen < before))
    connection.execute(canary_verdicts.delete().where(canary_verdicts.c.decided_at < before))


def _verdict_key(query: CanaryQuery, terms: str) -> dict[str, str]:
    # Hashed, since these texts at their longest do not fit a PostgreSQL index entry.
    service, label, value = query.release
    text = f"{label}\0{value}\0{query.against or ''}\0{terms}"
    return {"service": service, "digest": sha256(text.encode()).hexdigest()[:32]}
