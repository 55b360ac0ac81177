"""What real frameworks and instrumentations exported for `scripts/recorder`'s one request."""

import pytest

from monitor.events.schema import Content, Context
from monitor.pipeline.ingest.trace_joiner import TraceJoiner
from monitor.store.schema.tables import endings, texts
from scripts.recorder import page, scenario
from scripts.recorder.replay import assemble, faults, misreadings, recordings
from tests.pipeline.drift.replicas import on_sqlite

RECORDINGS = recordings()
RIGHT = Content(scenario.QUESTION, scenario.ANSWER, tuple(map(Context, scenario.PASSAGES.values())))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda recording: recording.name)
def test_a_recording_gives_its_question_answer_and_passages(recording):
    assert misreadings(recording) == []
    for from_prompt in (True, False):
        for exchange, _ in assemble(recording, from_prompt):
            if exchange.content.answer:
                assert exchange.content.answer == scenario.ANSWER
                assert exchange.contexts_unknown == (not exchange.content.contexts)


@pytest.mark.parametrize(
    "misread",
    [
        [],
        [RIGHT, RIGHT],
        [Content(scenario.USER_PROMPT, RIGHT.answer, RIGHT.contexts)],
        [Content(RIGHT.query, "yes", RIGHT.contexts)],
        [Content(RIGHT.query, RIGHT.answer)],
        [Content(RIGHT.query, RIGHT.answer, RIGHT.contexts[:1])],
        [Content(RIGHT.query, RIGHT.answer, (Context(f"content={scenario.CONTEXT}"),))],
    ],
)
def test_the_replay_notices_a_misreading(misread):
    whole = next(recording for recording in RECORDINGS if not recording.lacks)
    assert not faults(whole, [RIGHT], True)
    assert faults(whole, misread, True)


@on_sqlite
@pytest.mark.parametrize("keeps_text", [True, False])
async def test_in_the_service_each_answer_counts_once_and_as_whole(new_pipeline, keeps_text):
    unsampled = {} if keeps_text else {"sample_rate": 0, "feedback_window": 0}
    pipeline = new_pipeline(contexts_from_prompt=True, redelivery_horizon="36500d", **unsampled)
    joiner = TraceJoiner(pipeline.runtime, pipeline.settings)
    spans, names = [], {}
    for number, recording in enumerate(RECORDINGS):
        for export in recording.exports:
            decoded = await joiner.decode(export.body, export.is_json, "here", export.holds_logs)
            assert not decoded.rejects
            for span in decoded.spans:
                # Under OpenLLMetry, LlamaIndex's requests after a streamed one share its trace.
                span.trace_id = f"{number:04x}{span.trace_id[4:]}"
                names[span.trace_id] = recording.name
            spans += decoded.spans
    assert not await joiner.submit(spans)
    pipeline.clock.now += 61
    while await joiner.assemble():
        pass

    ended = [row for row in pipeline.rows(endings) if row.drift_pending]
    assert [names[row.event_id] for row in ended if row.truncated or row.empty] == []
    answered = sorted(one.name for one in RECORDINGS if "answer" not in one.lacks)
    assert sorted(names[row.event_id] for row in ended if row.empty is False) == answered
    stored = [row for row in pipeline.rows(texts) if row.answer == scenario.ANSWER]
    assert sorted(names[row.event_id] for row in stored) == (answered if keeps_text else [])


def test_the_page_of_frameworks_is_current():
    assert page.PATH.read_text("utf-8") == page.text(), "Run `python -m scripts.recorder.page`."
