"""The access that each route needs.

A route that is not listed is closed to every token that is limited to some services. List one once
its handler keeps to the caller's `Grant`. A `service` in its path or query is checked for it.
"""

from monitor.access.grants import Access

OPEN = frozenset(
    {
        *("GET /healthz", "GET /readyz", "GET /static/{name}"),
        *("GET /sign-in", "POST /sign-in", "POST /sign-out"),
    }
)
METRICS = "GET /metrics"
CANARY_GATE = "POST /api/v1/services/{service}/canary/{gate}"

_ROUTES = {
    Access.INGEST: ("POST /v1/events", "POST /v1/feedback", "POST /v1/traces", "POST /v1/logs"),
    Access.READ: (
        METRICS,
        "GET /",
        "GET /answer",
        "GET /answers/{service}/{id}",
        "GET /audits",
        "GET /audits/{id}",
        "GET /audits/{id}/{position}",
        "GET /documents",
        "GET /incidents",
        "GET /incidents/{id}",
        "GET /queue",
        "GET /queue.csv",
        "GET /releases",
        "GET /api/v1/answers",
        "GET /api/v1/answers/{service}/{id}",
        "GET /api/v1/audits",
        "GET /api/v1/audits/{id}",
        "GET /api/v1/baselines",
        "GET /api/v1/baselines/{service}",
        "GET /api/v1/erasures",
        "GET /api/v1/golden",
        "GET /api/v1/incidents",
        "GET /api/v1/incidents/{id}",
        "GET /api/v1/rejects",
        "GET /api/v1/services",
        "GET /api/v1/services/{service}",
        "GET /api/v1/services/{service}/canary",
        "GET /api/v1/services/{service}/documents",
        CANARY_GATE,  # It only asks, but Flagger can send nothing other than a POST.
    ),
    Access.REVIEW: (
        "POST /answer/label",
        "POST /answer/score",
        "POST /audits",
        "POST /audits/{id}/next",
        "POST /audits/{id}/{position}",
        "POST /api/v1/answers/{service}/{id}/label",
        "PUT /api/v1/answers/{service}/{id}/label",
        "POST /api/v1/answers/{service}/{id}/score",
        "POST /api/v1/audits",
        "POST /api/v1/audits/{id}/next",
        "POST /api/v1/audits/{id}/{position}",
    ),
    Access.ADMIN: (
        "POST /incidents/{id}/accept",
        "POST /incidents/{id}/undo",
        "POST /incidents/{id}/sentences/{sentence}/{action}",
        "POST /api/v1/incidents/{id}/sentences/{sentence}/{action}",
        "POST /api/v1/baselines/{service}/{action}",
        "POST /api/v1/erasures",
    ),
}
NEEDS = {route: access for access, routes in _ROUTES.items() for route in routes}
