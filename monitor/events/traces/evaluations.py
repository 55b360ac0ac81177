"""OpenTelemetry's `gen_ai.evaluation.result` events, read as `score` events."""

from monitor.events import limits
from monitor.events.rejects import BadEventError, Reason
from monitor.events.schema import ScoreEvent
from monitor.events.scores import EvaluatorError
from monitor.events.traces.reading.values import name_of
from monitor.events.traces.reading.wire import EVALUATION, Attributes, RawSpan

_NAME, _VALUE, _LABEL = (
    f"gen_ai.evaluation.{key}" for key in ("name", "score.value", "score.label")
)
_OURS = "rag.evaluation.purpose"  # It marks the events that we send, whatever became of the scope.


def evaluations_in(raw: RawSpan) -> list[Attributes]:
    """Those on a span or in a log record. Some libraries can only make each a span of its own."""
    found = [event for name, event in raw.events if name == EVALUATION]
    if _NAME in raw.attributes and not found:
        found = [raw.attributes]
    return [event for event in found if _OURS not in event]


def read_evaluation(
    event: Attributes, trace_id: str | None, service: str, time: float
) -> ScoreEvent:
    """Raises `BadEventError`."""
    name = name_of(event.get(_NAME), limits.MAX_NAME_CHARACTERS)
    if not name:
        raise BadEventError(Reason.WRONG_SHAPE, f"an evaluation needs `{_NAME}`")
    named = name_of(event.get("rag.event.id"))
    ids = (
        [named]
        if named
        else list(filter(None, (trace_id, name_of(event.get("gen_ai.response.id")))))
    )
    if not ids:
        cause = "an evaluation needs a trace id, `gen_ai.response.id` or `rag.event.id`"
        raise BadEventError(Reason.WRONG_SHAPE, cause)
    value = EvaluatorError() if event.get("error.type") else event.get(_VALUE, event.get(_LABEL))
    return ScoreEvent(ids[0], service, time, {name: value}, possible_ids=tuple(ids))
