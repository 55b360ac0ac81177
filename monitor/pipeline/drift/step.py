"""One step of one service's drift: read what is due, test it, and save both in one transaction."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from monitor.drift.baselines.definitions import adopt
from monitor.drift.baselines.rebinding import retire
from monitor.drift.detection.latency import LatencyState
from monitor.drift.detector import HISTORY, DriftDetector
from monitor.drift.incident import Ending
from monitor.drift.observations import Observation
from monitor.durations import MINUTE
from monitor.pipeline.drift.ordering import observe_in_order, testable_until
from monitor.pipeline.drift.slowdowns import update_latency
from monitor.pipeline.drift.updates import DriftUpdate, prepare_update, save_update
from monitor.pipeline.settings import PipelineSettings
from monitor.store.database import Connection, Database
from monitor.store.documents.reading import documents_of
from monitor.store.drift import feed as drift_feed
from monitor.store.drift import own_scores
from monitor.store.drift.endings import due_endings, mark_endings_tested
from monitor.store.drift.states import SavedDrift, load_state

_Documents = dict[str | None, tuple[str, ...]]  # By event id.

_BATCH = 1000
# Another scorer that has been silent for this long beside ours is gone: nobody will rescore for it.
_GONE_AFTER = 10 * MINUTE


@dataclass(frozen=True, slots=True)
class _StepInput:
    stored: SavedDrift
    scores: list[Observation]
    votes: list[Observation]
    latency: LatencyState | None  # As tested just now, if it was its turn.
    last_scored_by: dict[str, float]
    endings: list[Observation] = field(kw_only=True)
    own: Sequence[own_scores.OwnRow] = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class StepResult:
    update: DriftUpdate
    scores: list[Observation]  # Those that were tested.
    votes: list[Observation]
    # The scorer that has answers to score again: new scores wait for it, or it has not finished.
    new_scorer: str | None
    has_more: bool
    has_diagnosed: bool
    endings: list[Observation] = field(default_factory=list)
    own: list[Observation] = field(default_factory=list)


@dataclass(frozen=True)
class DriftStep:
    """Tests what is due. It keeps nothing between steps, so any replica can take the next."""

    service: str
    fingerprint: str | None  # Of this replica's scorer.
    settings: PipelineSettings
    now: float

    async def run(self, database: Database, with_latency: bool) -> StepResult | None:
        """Read, test and save. Gives None, with nothing saved, if another replica saved first."""
        work = await database.read(self._read, with_latency)
        result = await asyncio.to_thread(self._test, work, [], {})
        if result.has_diagnosed:
            # Only a diagnosis needs the earlier rows and the documents, so they are read only now.
            earlier = await database.read(self._read_earlier, work)
            documents = await database.read(self._read_documents, work, earlier)
            result = await asyncio.to_thread(self._test, work, earlier, documents)
        has_rows = result.scores or result.votes or result.endings or result.own
        if not has_rows and result.update.changes_nothing:
            return result
        return result if await database.write(self._save, result) else None

    def _read(self, connection: Connection, with_latency: bool) -> _StepInput:
        service = self.service
        # The state comes first. Were it read after the rows, it could already hold them.
        stored = load_state(connection, service)
        latency = None
        if with_latency:
            state = stored.state().latency
            latency = update_latency(connection, service, state, self.settings, self.now)
        scores = drift_feed.due_scores(connection, service, _BATCH)
        votes = drift_feed.due_votes(connection, service, _BATCH)
        endings = due_endings(connection, service, _BATCH)
        waited_since = self.now - self.settings.join_timeout
        own = own_scores.due_rows(connection, service, _BATCH, waited_since)
        arrived, scored = testable_until(connection, service, self.now)
        return _StepInput(
            stored,
            [row for row in scores if (row.time or 0) <= scored],
            [vote for vote in votes if (vote.time or 0) <= arrived],
            latency,
            drift_feed.last_scored_by(connection, service),
            endings=[row for row in endings if (row.time or 0) <= arrived],
            own=[row for row in own if row.event_time <= arrived],
        )

    def _read_earlier(self, connection: Connection, work: _StepInput) -> list[Observation]:
        due = {row.signal for row in work.own}
        signals = [signal for name, signal in self.settings.own.signals.items() if name in due]
        own = own_scores.recently_tested(connection, self.service, signals, HISTORY)
        return drift_feed.recently_tested(connection, self.service, HISTORY) + own

    def _read_documents(
        self, connection: Connection, work: _StepInput, earlier: list[Observation]
    ) -> _Documents:
        answers = (*earlier, *work.scores, *work.votes, *work.endings)
        ids = {row.event_id for row in answers} | {row.event_id for row in work.own}
        keys = [(self.service, event_id) for event_id in ids if event_id]
        found = documents_of(connection, keys, impartial_only=True)
        return {event_id: tuple(documents) for (_, event_id), documents in found.items()}

    def _test(
        self, work: _StepInput, earlier: list[Observation], documents: _Documents
    ) -> StepResult:
        """Run the detector, up to a change of state so that even a brief alarm is saved."""
        state = work.stored.state()
        redefined = adopt(state, self.settings.own.signals, self.now)
        detector = DriftDetector(self.settings, state)
        for one in earlier:
            one.documents = documents.get(one.event_id, ())
        detector.recall(earlier)
        scores, votes, new_scorer = [], [], None
        has_more = _BATCH in (len(work.scores), len(work.votes))
        changed: dict[str, float] = {}  # By signal, the event time at which its alarm changed.

        def changes_an_alarm(row: Observation) -> bool:
            row.documents = documents.get(row.event_id, ())
            changed.update(found := observe_in_order(detector, row))
            return bool(found)

        for score in work.scores:
            if detector.has_new_scorer(score):
                if not self._is_gone(score.fingerprint, work):
                    new_scorer, has_more = score.fingerprint, len(work.votes) == _BATCH
                    break
                retire(detector.state, score.fingerprint)
            scores.append(score)
            if changes_an_alarm(score):
                has_more = True
                break
        for vote in work.votes:
            votes.append(vote)
            if changes_an_alarm(vote):
                has_more = True
                break
        endings = []
        has_more |= len(work.endings) == _BATCH
        for ending in work.endings:
            endings.append(ending)
            if changes_an_alarm(ending):
                has_more = True
                break
        own = []
        has_more |= len(work.own) == _BATCH
        for row in work.own:
            own.append(own_scores.observation(row))
            is_watched = row.signal in state.own and state.own[row.signal].field == row.definition
            if is_watched and changes_an_alarm(own[-1]):
                has_more = True
                break
        detector.state.is_rescoring = new_scorer is not None
        detector.state.latency = work.latency or detector.state.latency
        if new_scorer is None and (handover := detector.state.handover):
            new_scorer = handover.fingerprint
        recoveries = {signal: (Ending.RECOVERED, time) for signal, time in changed.items()}
        recoveries |= dict.fromkeys(redefined, (Ending.BASELINE_CHANGED, self.now))
        update = replace(prepare_update(work.stored, detector), endings=recoveries)
        if not (scores or votes or endings or own):
            update.status.retired_at = work.stored.status().retired_at
        return StepResult(
            update, scores, votes, new_scorer, has_more, detector.has_diagnosed, endings, own
        )

    def _is_gone(self, fingerprint: str | None, work: _StepInput) -> bool:
        ours = work.last_scored_by.get(self.fingerprint or "", 0)
        return ours > work.last_scored_by.get(fingerprint or "", 0) + _GONE_AFTER

    def _save(self, connection: Connection, result: StepResult) -> bool:
        is_saved = save_update(connection, result.update, self.now)
        if is_saved:
            drift_feed.mark_tested(connection, self.service, result.scores, result.votes)
            mark_endings_tested(connection, result.endings)
            own_scores.mark_tested(connection, [row.position for row in result.own])
        return is_saved
