from monitor.store.drift import feed
from tests.support.events import exchange, vote


async def test_a_vote_enters_the_drift_test_once_however_it_changes(new_pipeline, clock):
    pipeline = new_pipeline()
    read, write = pipeline.database.read_now, pipeline.database.write_now

    async def due_after(*events):
        clock.now += 1
        await pipeline.send(*events)
        return read(feed.due_votes, "shop", 10)

    assert await due_after(exchange(comment="Hm")) == []
    [liked] = await due_after(vote(rating="up"))
    [disliked] = await due_after(vote(rating="down"))
    assert disliked.levels["satisfaction"] < liked.levels["satisfaction"]

    await due_after(vote(rating="up"))  # While the test has the vote that it read.
    write(feed.mark_tested, "shop", [], [disliked])
    assert await due_after(vote(rating="down")) == []
    assert len(await due_after(vote("r-2"))) == 1
