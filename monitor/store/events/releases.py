"""The labels of the latest answers, from which a replica learns the releases in use."""

import sqlalchemy as sa

from monitor.store.schema.tables import evaluations

_LATEST_ROWS = 5_000


def recent_labels(connection: sa.Connection, since: float) -> list[tuple[str, dict[str, str]]]:
    """The service and labels of the latest sampled answers since then, the newest first."""
    columns = evaluations.c
    query = sa.select(columns.service, columns.labels, columns.event_time)
    rows = connection.execute(query.order_by(columns.id.desc()).limit(_LATEST_ROWS))
    # Filtered here: in SQL, a store with no recent row would be read to its end.
    return [(row.service, row.labels) for row in rows if row.event_time >= since]
