"""The review queue: as a page, as JSON, as CSV, and as a golden set."""

import asyncio
import codecs
import csv
import io
import math
import re
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from typing import Any, cast, get_args

from aiohttp import web

from monitor.access.requests import grant_of
from monitor.drift.observations import segments_of
from monitor.errors import UserError
from monitor.events.documents import document_key
from monitor.review.documents.groups import GROUP_FIELDS, DocumentGroups, describe_groups
from monitor.review.documents.names import answers_documents, describe_document
from monitor.review.golden import GoldenExport
from monitor.review.queue import QueuePage, browse
from monitor.signals.registry import Signal
from monitor.store.review.queue import ORDER_FIELDS, Cursor, QueueFilter, QueueOrder
from monitor.web.pages.inputs import choice, moment, parameter
from monitor.web.pages.site import PageGroup, dated
from monitor.web.parameters import allow_only
from monitor.web.rendering import link
from monitor.web.wording import title_of

_PAGE_SIZE = 25
_ROWS_AT_A_TIME = 1000  # Of a CSV export.
_STRETCHES_GROUPED = 4  # By a page or the API. The CSV goes on to the end.
_OUTCOMES = (
    *("scored", "refusal", "no_claims", "no_context", "unknown_context"),
    *("unsupported_language", "too_long", "error"),
)
_OUTCOME_NAMES = ", ".join(f"`{name}`" for name in _OUTCOMES)
_ORDERS = {"": "Least faithful", "relevancy": "Least relevant", "newest": "Newest"}
_FEEDBACK = ("down", "disputed", "up", "none")
FILTERS = {
    "q": "Words that must all be in the question, the answer or the id. Put a phrase in double "
    "quotes. Case is ignored, and no other character is special.",
    "service": "The name of one service.",
    "since": "The start of the range, as an age (`7d`) or a time (`2026-11-30T09:00Z`).",
    "until": "The end of the range, in the same forms as `since`.",
    "label": "One label and its value, such as `prompt=v8`.",
    "outcome": f"One outcome: {_OUTCOME_NAMES}.",
    "feedback": "The user's vote: `down`, `up`, `none` or `disputed`. A disputed answer was "
    "voted down although every claim is supported and its relevancy is at least 0.5, which often "
    "means that a source is wrong.",
    "status": "`open` for answers with no label, `reviewed` for those with one, or `disagreed` "
    "for those whose labels differ.",
    "order": "`faithfulness` (the default) or `relevancy` puts the lowest score first, and "
    "`newest` the latest answer. The name of one of the service's own signals works too.",
    "document": "The id or the `key` of a document. Only answers that had it as a context are "
    "listed.",
    "group": "`document` gives counts by document in place of answers. The page and the API "
    "count the newest 20,000 answers, and the CSV counts all.",
}
_COLUMNS = (
    *("service", "id", "timestamp", "query", "answer", "outcome", "faithfulness"),
    *("answer_relevancy", "hallucination_probability", "labels", "rating", "reviewer"),
    *("reviewers", "disagreed", "documents"),
)
_WORD = re.compile(r'"([^"]+)"|(\S+)')
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


class QueuePages(PageGroup):
    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/queue", self.page),
            web.get("/queue.csv", self.spreadsheet),
            web.get("/api/v1/answers", self.api),
            web.get("/api/v1/golden", self.golden_set),
        ]

    async def page(self, request: web.Request) -> web.Response:
        allow_only(request, (*FILTERS, "after"))
        groups = await self._groups(request, _PAGE_SIZE) if _is_grouped(request) else None
        page = QueuePage([], None) if groups else await self._browse(request, _PAGE_SIZE)
        given = {name: parameter(request, name) for name in FILTERS}
        name, scope = given["document"], grant_of(request).narrowed(given["service"])
        order, (_, own) = given["order"] or "", await self._own_signals(request)
        return await self.site.page(
            request,
            "queue.html",
            answers=page.answers,
            groups=groups,
            document=name and await self.site.read(describe_document, name, scope),
            given=given,
            ranked_by=own.get(order) or ORDER_FIELDS.get(order, "faithfulness"),
            orders=_ORDERS | {name: f"Worst {one.title.lower()}" for name, one in own.items()},
            is_cut_short=page.next is not None and len(page.answers) < _PAGE_SIZE,
            next_path=page.next and link("queue", **given, after=_cursor_text(page.next)),
            outcomes={"": "Any"} | {outcome: title_of(outcome) for outcome in _OUTCOMES},
            services={"": "All"} | {name: name for name in await self.site.services(request)},
        )

    async def api(self, request: web.Request) -> web.Response:
        """List the answers in the review queue, worst first. It takes every queue filter.

        - `limit`: the size of a page, from 1 to 1,000. The default is 25.
        - `after`: the `next` value of the previous page. Go on until `next` is null, because a
          short or empty page need not be the last.
        """
        allow_only(request, (*FILTERS, "after", "limit"))
        limit = parameter(request, "limit") or str(_PAGE_SIZE)
        if not re.fullmatch("[0-9]{1,4}", limit) or not 1 <= int(limit) <= 1000:
            raise UserError("`limit` must be a whole number from 1 to 1000.")
        if _is_grouped(request):
            return await self.site.json(await self._groups(request, int(limit)))
        page = await self._browse(request, int(limit))
        answers = [_view(answer) for answer in await self._with_documents(page)]
        return await self.site.json({"answers": answers, "next": _cursor_text(page.next)})

    async def spreadsheet(self, request: web.Request) -> web.Response:
        """Every match. A failure part-way breaks the download off, so no part passes for all."""
        allow_only(request, (*FILTERS, "after"))
        if _is_grouped(request):
            return await self._grouped_spreadsheet(request)
        wanted, own = await self._filter(request), self._own_names(request)
        first = await self.site.read(browse, wanted, _read_cursor(request), _ROWS_AT_A_TIME)

        async def chunks(page: QueuePage) -> AsyncIterator[bytes]:
            header = (*_COLUMNS, *(f"scores.{name}" for name in own))
            yield codecs.BOM_UTF8 + _as_csv([header])  # Excel needs the mark to read UTF-8.
            while True:
                if page.answers:
                    answers = await self._with_documents(page)
                    yield await asyncio.to_thread(_as_csv, [_cells(one, own) for one in answers])
                if page.next is None:
                    return
                try:
                    page = await self.site.read(browse, wanted, page.next, _ROWS_AT_A_TIME)
                except Exception:
                    # Behind an HTTP/1.0 proxy, a download that breaks off looks finished.
                    yield _as_csv([["INCOMPLETE: the export failed here. Export it again."]])
                    raise

        return _download(chunks(first), "answers.csv")

    async def golden_set(self, request: web.Request) -> web.Response:
        """Export the reviewed, voted-down and flagged answers as a golden set, in JSON Lines.

        - `service`: export only this service's answers.
        - `since`: export only answers since this age or time.
        - `reviewed_only`: `true` leaves out the answers that nobody has labelled.
        """
        allow_only(request, ("service", "since", "reviewed_only"))
        export = await self.site.read(
            GoldenExport,
            grant_of(request).narrowed(parameter(request, "service")),
            moment(request, "since", self.site.now()) or 0.0,
            choice(request, "reviewed_only", ("true", "false")) == "true",
        )

        async def chunks() -> AsyncIterator[bytes]:
            for batch in export.batches:
                if lines := await self.site.read(export.read, batch):
                    yield lines

        return web.Response(
            body=chunks(),
            content_type="application/x-ndjson",
            headers={"Content-Disposition": 'attachment; filename="golden.jsonl"'},
        )

    async def _browse(self, request: web.Request, size: int) -> QueuePage:
        return await self.site.read(
            browse, await self._filter(request), _read_cursor(request), size
        )

    async def _filter(self, request: web.Request) -> QueueFilter:
        wanted, order = _read_filter(request, self.site.now()), parameter(request, "order") or ""
        service, own = await self._own_signals(request)
        if order in own:
            return replace(wanted, service=service, order=own[order])
        if service is None and order in self._own_names(request):
            raise UserError(f"To order by {order}, choose a `service`: each has its own signals.")
        order = choice(request, "order", (*get_args(QueueOrder), *own)) or "faithfulness"
        return replace(wanted, order=cast(QueueOrder, order))

    async def _own_signals(self, request: web.Request) -> tuple[str | None, dict[str, Signal]]:
        """The service that is asked for, or else the only one, and its own signals."""
        service = parameter(request, "service")
        if service is None and len(known := await self.site.services(request)) == 1:
            [service] = known
        return service, self.site.settings.for_service(service).own.signals if service else {}

    def _own_names(self, request: web.Request) -> list[str]:
        """The own signals of the service that is asked for, or else of any that may be seen."""
        settings = self.site.settings
        scope = grant_of(request).narrowed(parameter(request, "service"))
        variants = map(settings.for_service, sorted(scope)) if scope else settings.variants()
        return list(dict.fromkeys(name for one in variants for name in one.own.signals))

    async def _with_documents(self, page: QueuePage) -> list[dict[str, Any]]:
        keys = [(answer["service"], answer["id"]) for answer in page.answers]
        found = await self.site.read(answers_documents, keys)
        pairs = zip(keys, page.answers, strict=True)
        return [answer | {"documents": found.get(key, [])} for key, answer in pairs]

    async def _count_by_document(self, request: web.Request, stretches: float) -> DocumentGroups:
        # Where not all are counted, the worst alone would make every document look bad.
        groups = DocumentGroups(replace(await self._filter(request), order="newest"))
        while not groups.is_complete and (stretches := stretches - 1) >= 0:
            await asyncio.to_thread(groups.add, await self.site.read(groups.read))
        return groups

    async def _groups(self, request: web.Request, limit: int) -> dict[str, Any]:
        groups = await self._count_by_document(request, _STRETCHES_GROUPED)
        ranked = await asyncio.to_thread(groups.ranked)
        return {
            "documents": await self.site.read(describe_groups, ranked[:limit]),
            "total": len(ranked),
            "counted": groups.counted,
            "without_documents": groups.without_documents,
            "is_complete": groups.is_complete,
        }

    async def _grouped_spreadsheet(self, request: web.Request) -> web.Response:
        ranked = await asyncio.to_thread((await self._count_by_document(request, math.inf)).ranked)

        async def chunks() -> AsyncIterator[bytes]:
            yield codecs.BOM_UTF8 + _as_csv([GROUP_FIELDS])
            for start in range(0, len(ranked), _ROWS_AT_A_TIME):
                views = await self.site.read(
                    describe_groups, ranked[start : start + _ROWS_AT_A_TIME]
                )
                yield _as_csv(map(_without_formula, view.values()) for view in views)

        return _download(chunks(), "documents.csv")


def _is_grouped(request: web.Request) -> bool:
    is_grouped = choice(request, "group", ("document",)) is not None
    if is_grouped and parameter(request, "after"):
        raise UserError("Groups come on one page, so `after` does not go with `group`.")
    return is_grouped


def _download(chunks: AsyncIterator[bytes], name: str) -> web.Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return web.Response(body=chunks, content_type="text/csv", charset="utf-8", headers=headers)


def _read_filter(request: web.Request, now: float) -> QueueFilter:
    segment = parameter(request, "label")
    if segment is not None and "=" not in segment:
        raise UserError("Write `label` as a name and a value, such as prompt=v8.")
    status = choice(request, "status", ("open", "reviewed", "disagreed"))
    since, until = moment(request, "since", now), moment(request, "until", now)
    if since is not None and until is not None and since > until:
        raise UserError("`since` must be before `until`.")
    return QueueFilter(
        service=parameter(request, "service"),
        scope=grant_of(request).scope,
        since=since,
        until=until,
        segment=segment,
        outcome=choice(request, "outcome", _OUTCOMES),
        feedback=choice(request, "feedback", _FEEDBACK),
        reviewed=status and status != "open",
        disagreed=status == "disagreed",
        document=(name := parameter(request, "document")) and document_key(name),
        words=tuple(a or b for a, b in _WORD.findall(parameter(request, "q") or "")),
    )


def _cursor_text(cursor: Cursor | None) -> str | None:
    return cursor and f"{cursor[0]!r}_{cursor[1]}"


def _read_cursor(request: web.Request) -> Cursor | None:
    if (text := parameter(request, "after")) is None:
        return None
    found = re.fullmatch(r"(-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?)_([0-9]{1,18})", text)
    if not found or not math.isfinite(float(found[1])):
        raise UserError("`after` must be the `next` of an earlier page.")
    return float(found[1]), int(found[2])


def _view(answer: dict[str, Any]) -> dict[str, Any]:
    return dated({name: answer[name] for name in (*_COLUMNS, "scores")}, "timestamp")


def _cells(answer: dict[str, Any], own: Iterable[str]) -> Iterable[Any]:
    row = _view(answer) | {"labels": " ".join(segments_of(answer["labels"]))}
    row["reviewers"] = ", ".join(answer["reviewers"])
    row["documents"] = "\n".join(map(_without_formula, answer["documents"]))
    del row["scores"]
    return map(_without_formula, [*row.values(), *map(answer["scores"].get, own)])


def _as_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    # Quoted throughout, so that no separator in the text can start a cell of its own.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _without_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
