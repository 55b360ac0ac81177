"""Every field of an event, with the forms that it takes and what it means."""

from typing import NamedTuple


class EventField(NamedTuple):
    forms: str
    meaning: str


EVENT_FIELDS = {
    "id": EventField(
        "text or a number",
        "Joins the parts of an exchange, and makes a retry harmless. Every type but `exchange` "
        "needs it, although a vote or a score can give `trace_id` instead. Without one, a Kafka "
        "record takes its position, a file's row a hash of its content and number, and an HTTP "
        "event a random id. Under `mapping`, send a number of over 19 digits as text.",
    ),
    "type": EventField(
        "`exchange`, `request`, `response`, `feedback` or `score`",
        "An `exchange`, the default, is a question with its answer, and needs `answer`, `error` "
        "or `latency_ms`. A `request` and a `response` are its two halves. `feedback` is a "
        "user's vote on it, and `score` brings your own scores for it.",
    ),
    "service": EventField(
        "text",
        "The application that answered. Each service has its own metrics and baselines. The "
        "default is `default`.",
    ),
    "timestamp": EventField(
        "ISO 8601, or an epoch time in s, ms, µs or ns",
        "When it happened. A time with no zone is UTC. The default is the Kafka record's time, "
        "or else the time of receipt.",
    ),
    "query": EventField(
        "text, or a list of content parts or messages",
        "The user's question. Text parts are joined. Of a list of messages, the last one from "
        "the user is taken. Any other list is rejected.",
    ),
    "answer": EventField(
        "text, or a list of content parts or messages",
        "What the user was shown. Text parts are joined, and reasoning, images and tool calls "
        "are left out, so a list of only those is an empty answer. Of a list of messages, the "
        "last one from the assistant is taken.",
    ),
    "contexts": EventField(
        "a list of objects with `text`, `id` and `score`; a list of texts; one text; or "
        "documents as LangChain or LlamaIndex serialise them",
        "The full text of **everything that the answer may rely on**, including tool results and "
        "policy text. A fact that is missing here looks hallucinated. An object with no text "
        "field is read as a JSON record.",
    ),
    "history": EventField(
        "a list of objects with `role` and `content`, of question and answer pairs, or of "
        "alternating texts",
        "The earlier turns of the conversation, which complete a follow-up question.",
    ),
    "error": EventField(
        "`true`, text or an object",
        "The request failed. It counts as an error and is not sampled. The error's text is not "
        "kept.",
    ),
    "latency_ms": EventField(
        "a number, or an object of numbers by stage",
        "How long the request took, in milliseconds. The stage `total` is the whole request. Two "
        "halves without it are timed by their timestamps.",
    ),
    "labels": EventField(
        "an object of short values",
        "Describes the request. `model`, `prompt` and `index` identify a release: they are "
        "exported with the metrics, and an alert names the one at fault.",
    ),
    "model": EventField(
        "text",
        "A short way to send the label `model`.",
    ),
    "usage": EventField(
        "an object of token counts by kind, or a number",
        "The tokens used. OpenAI's and Anthropic's names both become `input` and `output`.",
    ),
    "session_id": EventField(
        "text or a number",
        "The conversation. It keeps one session from causing a page, and lets you erase the "
        "session's text.",
    ),
    "user_id": EventField(
        "text or a number",
        "The user. It lets you erase that user's text.",
    ),
    "trace_id": EventField(
        "text",
        "The request's trace. It becomes an exemplar on the metrics and a link on the review page.",
    ),
    "span_id": EventField(
        "text",
        "The span that answered, within that trace.",
    ),
    "rating": EventField(
        "`up`, `down`, a boolean, 1, -1, 0, or stars",
        "The user's vote, on a `feedback` event or on the exchange itself. The latest vote "
        "stands. 0 is down, and a bare 1 is up unless `rating_scale` is `stars`.",
    ),
    "stars": EventField(
        "a number up to 5",
        "A vote in place of `rating`. 4 and 5 stars are up, and 3 or fewer are down.",
    ),
    "comment": EventField(
        "text",
        "What the user wrote with the vote. It is shown with the answer.",
    ),
    "latency_s": EventField(
        "a number, or an object of numbers by stage",
        "The same as `latency_ms`, in seconds. It is read only through `mapping` and in files.",
    ),
    "finish_reason": EventField(
        "text",
        "The provider's word for why the model stopped, such as `length`. It tells a cut-off "
        "answer more surely than the text does.",
    ),
    "contexts_unknown": EventField(
        "`true`",
        "The answer may have had contexts, but they were not recorded. Its outcome is then "
        "`unknown_context`, and it does not count as an empty retrieval.",
    ),
    "scores": EventField(
        "an object of numbers by name",
        "Your own scores for the answer, on the exchange or on a `score` event.",
    ),
}
