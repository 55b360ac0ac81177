"""Measuring the data, and deleting old rows in batches. Labelled and unscored answers stay."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from monitor.store.dialects import Key, delete_keys, is_sqlite, matching
from monitor.store.schema.document_tables import retrievals
from monitor.store.schema.own_tables import awaited_scores, own_scores
from monitor.store.schema.review_tables import review_queue
from monitor.store.schema.tables import (
    Keep,
    endings,
    evaluations,
    exchanges,
    metadata,
    services,
    texts,
    traffic,
    votes,
)

ROWS_AT_A_TIME = 2000  # Few enough that ingest never waits long for the write lock.
_ROWS_IN_A_STRETCH = 5000  # That are looked at, to find those of some services.

_INDEX_BYTES_PER_ROW = 150
_COUNTED_UP_TO_BYTES = 32 * 2**20
_SAMPLED_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Scope:
    """The rows that a retention rule is for. By default, all."""

    only: tuple[str, ...] = ()  # Services.
    excluded: tuple[str, ...] = ()
    received_after: float | None = None

    def conditions(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        # Adding "" keeps the planner on the index by age.
        service = table.c.service + sa.literal_column("''")
        conditions: list[sa.ColumnElement[bool]] = []
        if self.only:
            conditions.append(service.in_(self.only))
        if self.excluded:
            conditions.append(service.not_in(self.excluded))
        if self.received_after is not None:
            conditions.append(table.c.received_at > self.received_after)
        return conditions


ALL = Scope()


def end_of_stretch(
    connection: sa.Connection, table_name: str, keep: Keep | None, after: float | None
) -> float | None:
    """When the last of the next rows was received, of any service. None if only a few are left."""
    table = metadata.tables[table_name]
    query = sa.select(table.c.received_at).where(*Scope(received_after=after).conditions(table))
    if keep is not None:
        query = query.where(table.c.keep == int(keep))
    query = query.order_by(table.c.received_at).offset(_ROWS_IN_A_STRETCH).limit(1)
    end: float | None = connection.scalar(query)
    return end


def delete_old_texts(
    connection: sa.Connection, keep: Keep, before: float, scope: Scope = ALL
) -> int:
    query = _oldest(texts, keep, before, "service", "event_id")
    keys = _lock_keys(connection, query.where(*scope.conditions(texts)))
    delete_keys(connection, texts, keys)
    return len(keys)


def delete_old_exchanges(
    connection: sa.Connection, keep: Keep, before: float, scope: Scope = ALL
) -> int:
    query = _oldest_settled(keep, before, "service", "event_id")
    keys = _lock_keys(connection, query.where(*scope.conditions(exchanges)))
    scores = (evaluations, review_queue) if keep == Keep.EVALUATED else ()
    for table in (*scores, texts, exchanges):
        delete_keys(connection, table, keys)
    # A score that came later is remembered for as long as it could be delivered again.
    for is_its_score in matching(own_scores, keys):
        is_old = own_scores.c.received_at <= before
        connection.execute(own_scores.delete().where(is_its_score, is_old))
        connection.execute(own_scores.update().where(is_its_score).values(is_alone=True))
    return len(keys)


def delete_lone_scores(connection: sa.Connection, before: float) -> int:
    """Delete old own scores that have no exchange. The others are left to go with theirs."""
    # Left by a scorer that has since been taken out of the settings.
    connection.execute(awaited_scores.delete().where(awaited_scores.c.held_until <= before))
    own = own_scores.c
    oldest = sa.select(own.id).where(sa.text("is_alone"), own.received_at <= before)
    ids = connection.scalars(oldest.order_by(own.received_at).limit(ROWS_AT_A_TIME)).all()
    if ids:
        has_exchange = sa.exists().where(
            exchanges.c.service == own.service, exchanges.c.event_id == own.event_id
        )
        connection.execute(own_scores.delete().where(own.id.in_(ids), ~has_exchange))
        connection.execute(own_scores.update().where(own.id.in_(ids)).values(is_alone=False))
    return len(ids)


def delete_old_votes(connection: sa.Connection, before: float, scope: Scope = ALL) -> int:
    query = sa.select(votes.c.service, votes.c.event_id).order_by(votes.c.received_at)
    query = query.where(
        votes.c.received_at <= before, ~_is_labelled(votes), *scope.conditions(votes)
    )
    keys = _lock_keys(connection, query.limit(ROWS_AT_A_TIME))
    delete_keys(connection, votes, keys)
    return len(keys)


def delete_old_retrievals(connection: sa.Connection, before: float, scope: Scope = ALL) -> int:
    query = sa.select(*retrievals.c["service", "event_id"]).order_by(retrievals.c.received_at)
    query = query.where(retrievals.c.received_at <= before, ~_is_labelled(retrievals))
    keys = _lock_keys(connection, query.where(*scope.conditions(retrievals)).limit(ROWS_AT_A_TIME))
    delete_keys(connection, retrievals, keys)
    return len(keys)


def delete_old_endings(connection: sa.Connection, before: float) -> int:
    oldest = sa.select(endings.c.id).order_by(endings.c.id).limit(ROWS_AT_A_TIME)
    is_old = endings.c.id.in_(oldest) & (endings.c.received_at <= before)
    return connection.execute(endings.delete().where(is_old)).rowcount


def delete_comments(connection: sa.Connection, before: float, scope: Scope = ALL) -> None:
    is_old = (votes.c.received_at < before) & votes.c.comment.is_not(None)
    expired = votes.update().where(is_old, ~_is_labelled(votes), *scope.conditions(votes))
    connection.execute(expired.values(comment=None))


def delete_traffic(connection: sa.Connection, before: float, scope: Scope = ALL) -> None:
    """Delete old hourly counts, and the services that are then left with none."""
    connection.execute(traffic.delete().where(traffic.c.hour < before, *scope.conditions(traffic)))
    has_traffic = sa.exists().where(traffic.c.service == services.c.service)
    retired = services.delete().where(services.c.first_seen < before, ~has_traffic)
    connection.execute(retired.where(*scope.conditions(services)))


def oldest_exchange_times(connection: sa.Connection, keep: Keep, before: float) -> list[float]:
    """When each of the exchanges that `delete_old_exchanges` would delete was received."""
    return list(connection.scalars(_oldest_settled(keep, before, "received_at")))


def unsampled_text_cutoff(connection: sa.Connection, max_size: int) -> float | None:
    """The time of receipt up to which unsampled text must go, for the rest to fit this size."""
    newer = sa.func.sum(texts.c.size).over(order_by=texts.c.received_at.desc()).label("newer")
    sums = sa.select(texts.c.received_at, newer).where(texts.c.keep == Keep.BRIEFLY).subquery()
    overflowing = sa.select(sa.func.max(sums.c.received_at)).where(sums.c.newer > max_size)
    latest: float | None = connection.scalar(overflowing)
    return latest


def _is_labelled(table: sa.Table) -> sa.Exists:
    return sa.exists().where(
        exchanges.c.service == table.c.service,
        exchanges.c.event_id == table.c.event_id,
        exchanges.c.keep + 0 == int(Keep.FOREVER),
    )


def _oldest(table: sa.Table, keep: Keep, before: float, *columns: str) -> sa.Select[Any]:
    return (
        sa.select(*(table.c[name] for name in columns))
        .where(table.c.keep == int(keep), table.c.received_at <= before)
        .order_by(table.c.received_at)
        .limit(ROWS_AT_A_TIME)
    )


def _oldest_settled(keep: Keep, before: float, *columns: str) -> sa.Select[Any]:
    """The oldest exchanges, passing over those that still wait for their outcome."""
    query = _oldest(exchanges, keep, before, *columns)
    if keep == Keep.EVALUATED:
        is_queued = sa.exists().where(
            evaluations.c.service == exchanges.c.service,
            evaluations.c.event_id == exchanges.c.event_id,
            evaluations.c.outcome.is_(None),
        )
        query = query.where(~is_queued)
    return query.where(exchanges.c.waiting_inclusion.is_(None))


def _lock_keys(connection: sa.Connection, query: sa.Select[Any]) -> list[Key]:
    # The lock makes a label that is being written at this moment win or wait, never half apply.
    rows = connection.execute(query.with_for_update(skip_locked=True))
    return [(row.service, row.event_id) for row in rows]


def data_size(connection: sa.Connection) -> int:
    """The room that the data takes. Both databases reuse the space of deleted rows."""
    if is_sqlite(connection):
        pages, free, page_size = (
            connection.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * page_size)
    tables = (exchanges, texts, evaluations, retrievals, endings, own_scores, votes)
    return sum(_live_size(connection, table) for table in tables)


def _live_size(connection: sa.Connection, table: sa.Table) -> int:
    """Add up the size of the live rows, in a sample of the pages where the table is large.

    PostgreSQL's files do not shrink after a delete, so going by them would delete everything.
    """
    on_disk = connection.scalar(sa.select(sa.func.pg_relation_size(table.name))) or 0
    percent = 100.0 if on_disk <= _COUNTED_UP_TO_BYTES else 100.0 * _SAMPLED_BYTES / on_disk
    pages = sa.tablesample(table, percent)
    stored = [sa.func.coalesce(sa.func.pg_column_size(column), 0) for column in pages.c]
    total = connection.scalar(sa.select(sa.func.sum(sum(stored, sa.literal(_INDEX_BYTES_PER_ROW)))))
    return int(float(total or 0) * 100 / percent)
