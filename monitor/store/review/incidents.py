"""Saving and finding incidents."""

import sqlalchemy as sa

from monitor.access.grants import Scope
from monitor.drift.incident import Incident
from monitor.drift.state import dump, load
from monitor.store.dialects import in_scope, insert
from monitor.store.schema.drift_tables import incidents


def save_incident(connection: sa.Connection, incident: Incident) -> None:
    row = {"id": incident.id, "service": incident.service, "opened_at": incident.opened_at}
    changes = {"resolved_at": incident.resolved_at, "body": dump(incident)}
    statement = insert(connection, incidents).values(row | changes)
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=changes))


def find_incident(connection: sa.Connection, incident_id: str) -> Incident | None:
    body = connection.scalar(sa.select(incidents.c.body).where(incidents.c.id == incident_id))
    return load(Incident, body) if body else None


def latest_incidents(
    connection: sa.Connection,
    service: str | None,
    limit: int | None = 100,
    since: float | None = None,
) -> list[Incident]:
    """Incidents, newest first, leaving out those that were resolved before `since`."""
    query = sa.select(incidents.c.body).order_by(incidents.c.opened_at.desc()).limit(limit)
    if service is not None:
        query = query.where(incidents.c.service == service)
    if since is not None:
        query = query.where(incidents.c.resolved_at.is_(None) | (incidents.c.resolved_at >= since))
    return [load(Incident, body) for body in connection.scalars(query)]


def incidents_after(
    connection: sa.Connection, scope: Scope, after: Incident | None, limit: int
) -> list[Incident]:
    """A page of incidents, newest first."""
    place = incidents.c["opened_at", "id"]
    query = sa.select(incidents.c.body).order_by(*(one.desc() for one in place)).limit(limit)
    query = query.where(*in_scope(incidents.c.service, scope))
    if after is not None:
        query = query.where(sa.tuple_(*place) < (after.opened_at, after.id))
    return [load(Incident, body) for body in connection.scalars(query)]
