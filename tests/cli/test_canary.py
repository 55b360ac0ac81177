import asyncio
import json
import time

import pytest

from monitor.cli.app import main
from monitor.errors import UserError
from tests.canary.traffic import Rollout
from tests.review.browsing import command
from tests.review.conftest import new_site
from tests.support.events import exchange

__all__ = ["new_site"]


@pytest.fixture
async def rollout(new_site, clock, monkeypatch):
    clock.now = time.time() - 600
    monkeypatch.setenv("RAG_MONITOR_DRIFT_MARGIN", "0.2")
    monkeypatch.setenv("RAG_MONITOR_API_TOKEN", "s3cret")
    return Rollout(await new_site(drift_margin=0.2, api_token="s3cret"))


async def canary(*arguments):
    return await asyncio.to_thread(command, "canary", *arguments)


@pytest.mark.parametrize("flag", ["--url", "--store"])
async def test_the_exit_status_is_the_verdict(rollout, flag):
    site = rollout.site
    where = flag, site.client.make_url("") if flag == "--url" else site.database.name
    assert (await canary("prompt=v2", *where)).exit_code == 3
    await rollout.send(70, "v1", "v2", "a=b&c", wrong=0.8)

    good = await canary("prompt=v2", "--against", "v1", *where)
    assert good.exit_code == 0
    assert good.stdout.startswith("promote: shop prompt=v2 against v1. ")
    assert "hallucination_rate" in good.stdout
    bad = await canary("prompt=a=b&c", "--format", "json", *where)
    assert (bad.exit_code, json.loads(bad.stdout)["value"]) == (1, "a=b&c")

    await site.send(exchange(service="legal"))
    assert "--service: legal, shop" in str((await canary("prompt=v2", *where)).exception)
    mistyped = await canary("prompt=v2", "--service", "shpo", *where)
    assert (mistyped.exit_code, "The services are: legal, shop." in mistyped.stdout) == (3, True)
    assert (await canary("prompt=v9", "--service", "shop", "--wait", "0.1s", *where)).exit_code == 3


async def test_it_waits_for_a_service_that_is_yet_to_come(rollout):
    url = rollout.site.client.make_url("")
    waiting = asyncio.create_task(canary("prompt=v2", "--wait", "2m", "--url", url))
    await asyncio.sleep(0.5)
    await rollout.send(40, "v1", "v2", error=True)
    assert (await waiting).exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["v2"], "LABEL=VALUE"),
        (["prompt=v2", "--wait", "soon"], "--wait"),
        (["prompt=v2", "--store", "nowhere.db", "--wait", "1h"], "no store at"),
    ],
)
def test_a_mistake_is_no_verdict(arguments, cause):
    error = command("canary", *arguments).exception
    assert isinstance(error, UserError)
    assert cause in str(error)


def test_a_crash_is_no_rollback(monkeypatch, capsys):
    def crash(*_):
        raise MemoryError

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # Else `main` leaves it set.
    monkeypatch.setattr("monitor.remote.canaries.await_verdict", crash)
    monkeypatch.setattr("sys.argv", ["rag-monitor", "canary", "prompt=v2"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert (stop.value.code, "MemoryError" in capsys.readouterr().err) == (2, True)
