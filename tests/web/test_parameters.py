import re

from monitor.drift.status import AlarmStatus
from monitor.pipeline.drift.updates import record_alarms
from monitor.web.pages import audits
from tests.support.events import exchange


async def test_every_route_that_lists_or_filters_refuses_what_it_would_ignore(new_service):
    service, client = await new_service()
    routes = service._build_app().router.routes()
    paths = {re.sub(r"\{\w+\}", "x", r.resource.canonical) for r in routes if r.method == "GET"}
    api = {path for path in paths if path.startswith("/api/")}
    assert len(api) >= 12
    ignored = []
    for path in sorted(
        api | {"/", "/queue", "/queue.csv", "/incidents", "/audits", "/documents", "/releases"}
    ):
        reply = await client.get(f"{path}?servce=shop")
        if reply.status != 400 or "`servce`" not in (await reply.json())["error"]:
            ignored.append(path)
    assert ignored == []  # Call `allow_only` in their handlers.
    assert (await client.get("/queue?utm_source=mail&service=")).status == 200


async def test_a_list_of_audits_says_where_it_goes_on(site, monkeypatch):
    monkeypatch.setattr(audits, "_PAGE_SIZE", 2)
    await site.add(exchange())
    made = [(await site.post("audits", 201, service="shop"))["id"] for _ in range(3)]
    first = await site.get("audits")
    rest = await site.get("audits", after=first["next"])
    assert sorted(one["id"] for one in first["audits"] + rest["audits"]) == sorted(made)
    assert rest["next"] is None
    assert "Older audits" in (await site.page("/audits")).text
    assert "`until`" in (await site.post("audits", 400, service="shop", until="1d"))["error"]


async def test_a_list_of_incidents_says_where_it_goes_on(site, clock, monkeypatch):
    monkeypatch.setattr("monitor.web.pages.incidents._PAGE_SIZE", 2)
    alarm = AlarmStatus(
        "page", 0.9, 0.8, 100, clock.now, clock.now, None, "service", "generation", None
    )
    made = [
        await site.database.write(record_alarms, name, None, {"faithfulness": alarm}, clock.now)
        for name in "abc"
    ]
    first = await site.get("incidents")
    rest = await site.get("incidents", after=first["next"])
    assert sorted(one["id"] for one in first["incidents"] + rest["incidents"]) == sorted(made)
    assert rest["next"] is None
    assert "Older incidents" in (await site.page("/incidents")).text
