import time

from monitor.pipeline.ingest import admission
from monitor.store.erasure import Subject, erase
from monitor.store.events.texts import load_texts
from tests.support.events import exchange, request, response


async def _texts_after(service, events):
    ingest = service.runtime.ingest
    decoded = [ingest.decode(event, "") for event in events]
    await ingest.submit(decoded)
    keys = [(event.service, event.id) for event in decoded]
    return await service.runtime.database.read(load_texts, keys)


async def test_each_erasure_holds_for_the_next_large_batch(new_service):
    service, _ = await new_service(role="ingest")
    for erased, user in enumerate(("u-7", "u-8"), start=1):
        await service.runtime.database.write(erase, Subject("user_id", user), time.time())
        events = [exchange(f"{user}-{n}", user_id=f"u-{n}") for n in range(300)]
        assert len(await _texts_after(service, events)) == 300 - erased


async def test_small_responses_load_their_large_requests_a_few_at_a_time(new_service, monkeypatch):
    service, _ = await new_service(role="ingest")
    await _texts_after(service, [request(n, contexts=["word " * 2000]) for n in range(12)])
    loaded = []

    def counted(connection, keys):
        loaded.append(len(keys))
        return load_texts(connection, keys)

    monkeypatch.setattr(admission, "load_texts", counted)
    monkeypatch.setattr(admission, "_EARLIER_TEXT_AT_A_TIME", 25_000)
    texts = await _texts_after(service, [response(n, contexts=None) for n in range(12)])
    assert loaded == [3] * 4
    assert [len(one.contexts[0].text) for one in texts.values() if one.answer] == [10_000] * 12
