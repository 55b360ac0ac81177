"""What a replica owed when it died passes to another, and is settled once."""

from monitor.store.events import awaited
from monitor.store.events.awaited import Awaited
from tests.support.events import exchange


async def test_only_a_lapsed_hold_is_taken_up_with_its_text_and_settled_once(new_pipeline):
    pipeline = new_pipeline(sample_rate=1)
    await pipeline.send(exchange("kept"))
    write = pipeline.database.write
    kept, deleted, renewed = (Awaited(number, "tone", "shop") for number in (1, 2, 3))
    await write(awaited.add, [kept, deleted, renewed], 30)
    await write(awaited.hold, [renewed], 60)

    assert await write(awaited.take_abandoned, 10, 20, 50) == []
    taken = dict(await write(awaited.take_abandoned, 10, 40, 70))
    assert taken.keys() == {kept, deleted} and taken[deleted] is None
    assert taken[kept].content.answer == exchange()["answer"]
    assert await write(awaited.take_abandoned, 10, 41, 71) == []
    assert [await write(awaited.settle, [kept]) for _ in range(2)] == [{kept}, set()]
