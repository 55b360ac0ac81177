"""One answer: its claims and their evidence, and labelling it."""

import re
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from aiohttp import web

from monitor.durations import format_time
from monitor.errors import UserError
from monitor.events.joining import Joined
from monitor.events.schema import Content
from monitor.events.traces.outcomes import TraceOutcome, trace_fix
from monitor.review import NotFoundError
from monitor.review.answers import (
    StoredAnswer,
    label_answer,
    label_view,
    load_answer,
    own_label,
    request_score,
)
from monitor.scoring.results import Outcome
from monitor.store.dialects import Key
from monitor.store.events.exchanges import load_exchanges
from monitor.store.review.answers import SCORES
from monitor.web.highlights import context_pieces
from monitor.web.pages.inputs import parameter, read_body, read_label, read_seen
from monitor.web.pages.site import PageGroup, dated, redirect
from monitor.web.parameters import allow_only
from monitor.web.rendering import answer_path


class AnswerPages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        api = "/api/v1/answers/{service:[^/]+}/{id:[^/]+}"
        return [
            web.get("/answers/{service:[^/]+}/{id:.+}", self.page),
            web.get("/answer", self.page),
            web.post("/answer/label", self.label_form),
            web.post("/answer/score", self.score_form),
            web.get(api, self.api),
            web.put(f"{api}/label", self.label_api),
            web.post(f"{api}/label", self.label_api),
            web.post(f"{api}/score", self.score_api),
        ]

    async def page(self, request: web.Request) -> web.Response:
        answer = await self._find(request)
        content, evaluation = answer.content or Content(), answer.evaluation
        claims = (evaluation and evaluation["claims"]) or []
        own = self.site.settings.for_service(answer.exchange.service)
        return await self.site.page(
            request,
            "answer.html",
            answer=answer,
            own=own_label(answer.reviews, self.site.likely_author(request)),
            claims=claims,
            scores=SCORES,
            own_signals=self.site.settings.for_service(answer.exchange.service).own.signals,
            # Lazily, so that it is done with the rendering, off the event loop.
            evidence=(context_pieces(c.text, i, claims) for i, c in enumerate(content.contexts)),
            trace_url=trace_url(own.trace_url, answer.exchange),
            own_settings=own,
            trace_advice=_trace_advice(
                answer, self.site.settings.takes_contexts_from_prompt(answer.exchange.service)
            ),
        )

    async def api(self, request: web.Request) -> web.Response:
        """Get one answer with its contexts, scores, claims, feedback and reviews.

        `reviews` holds every reviewer's label, `consensus` what they agree on, and `label` the
        latest one. Each claim has `unsupported_words`, a list of `start` and `end` offsets into the
        answer, which may be empty.
        """
        allow_only(request)
        answer = await self._find(request)
        own = self.site.settings.for_service(answer.exchange.service)
        url = trace_url(own.trace_url, answer.exchange)
        return await self.site.json(_view(answer) | {"trace_url": url})

    async def label_form(self, request: web.Request) -> web.Response:
        author = await self._label(request)
        return redirect(request, answer_path(*_key(request)) + "#saved", author)

    async def label_api(self, request: web.Request) -> web.Response:
        """Save a reviewer's label for an answer, and return the answer.

        - `author` (body): who reviewed it.
        - `faithful`, `relevant` (body, optional): the reviewer's verdicts, as `true` or `false`.
        - `reference` (body, optional): the right answer.
        - `note` (body, optional): free text.
        """
        allow_only(request)
        await self._label(request)
        return await self.api(request)

    async def score_form(self, request: web.Request) -> web.Response:
        await self._score(_key(request))
        return redirect(request, answer_path(*_key(request)))

    async def score_api(self, request: web.Request) -> web.Response:
        """Queue an answer that was not sampled for scoring.

        The status is 202. `queued` is false if the answer has a score already, or one is coming.
        """
        return await self.site.json({"queued": await self._score(_key(request))}, status=202)

    async def _find(self, request: web.Request) -> StoredAnswer:
        """The answer, or a 404 that names the caller's other service that has its id."""
        key = _key(request)
        try:
            return await self.site.read(load_answer, key)
        except NotFoundError:
            others = [(service, key[1]) for service in await self.site.services(request)]
            found = await self.site.read(load_exchanges, others)
            if not found or key in found:
                raise
        raise NotFoundError(
            f"There is no such answer here, but the service {min(found)[0]} has one with this id. "
            "An event's `service` or a trace's OTEL_SERVICE_NAME decides where it goes."
        )

    async def _label(self, request: web.Request) -> str:
        key, body = _key(request), await read_body(request)
        label = read_label(self.site, request, body, key)
        await self.site.read(load_answer, key)  # For its 404.
        await self.site.write(label_answer, key, label, read_seen(body))
        return label.author

    async def _score(self, key: Key) -> bool:
        queued = await self.site.write(request_score, key, self.site.now())
        self.site.runtime.ingest.work_queued.set()
        return queued


def _trace_advice(answer: StoredAnswer, contexts_from_prompt: bool) -> list[str]:
    """How to record what a trace lacked. Its result is not stored, so this goes by the gaps."""
    exchange = answer.exchange
    if exchange.id != exchange.trace_id or exchange.failed:
        return []
    if exchange.contexts_unknown:
        return [trace_fix(TraceOutcome.NO_RETRIEVAL, contexts_from_prompt)]
    if not answer.evaluation or answer.evaluation["outcome"] != Outcome.NO_TEXT:
        return []
    capture = trace_fix(TraceOutcome.NO_ANSWER_TEXT, contexts_from_prompt)
    one_span = trace_fix(TraceOutcome.ONLY_TOOL_CALL, contexts_from_prompt)
    return [
        f"Does the trace lack the text? {capture}",
        f"Is it one step of a tool loop? {one_span}",
    ]


def trace_url(template: str | None, exchange: Joined) -> str | None:
    values = {"trace_id": exchange.trace_id, "span_id": exchange.span_id}
    values |= {"service": exchange.service, "id": exchange.id}
    if template is None or ("{trace_id}" in template and not exchange.trace_id):
        return None
    # Not `str.format`, since a Grafana link holds JSON with braces of its own.
    pattern = r"\{(" + "|".join(values) + r")\}"
    return re.sub(pattern, lambda found: quote(values[found[1]] or "", safe=""), template)


def _key(request: web.Request) -> Key:
    service, event_id = parameter(request, "service"), parameter(request, "id")
    if service is None or event_id is None:
        raise UserError("Name the answer by `service` and `id`.")
    return service, event_id


def _view(answer: StoredAnswer) -> dict[str, Any]:
    exchange, content, vote = answer.exchange, answer.content, answer.vote
    evaluation: dict[Any, Any] = dict(answer.evaluation or {})
    text = content and content.answer
    return {
        "service": exchange.service,
        "id": exchange.id,
        "timestamp": format_time(exchange.event_time),
        "has_text": content is not None,
        **asdict(content or Content()),
        "labels": exchange.labels,
        "latency_ms": exchange.latency_ms,
        "usage": exchange.usage,
        "failed": exchange.failed,
        "trace_id": exchange.trace_id,
        **{name: evaluation.get(name) for name in ("reason", "outcome", "error", "fingerprint")},
        **{name: evaluation.get(name) for name in ("hallucinated", *SCORES)},
        "scores": answer.scores,
        "claims": [
            {"text": text and text[claim["start"] : claim["end"]], "unsupported_words": []} | claim
            for claim in evaluation.get("claims") or []
        ],
        "feedback": vote and {"rating": vote["rating"], "comment": vote["comment"]},
        "label": answer.label and label_view(answer.label),
        "reviews": [label_view(label) for label in answer.reviews],
        "consensus": asdict(answer.consensus),
        "label_history": [dated(change, "labelled_at") for change in answer.label_history],
    }
