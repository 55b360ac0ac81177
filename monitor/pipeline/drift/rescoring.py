"""Carrying a service's baselines over to a new scorer, by scoring kept answers again."""

import secrets
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import structlog

from monitor.drift.baselines.handover import Handover
from monitor.drift.baselines.rebinding import rebind, refine
from monitor.drift.baselines.successors import Successor, SuccessorChooser
from monitor.drift.observations import Observation, score_levels
from monitor.drift.settings import DriftSettings
from monitor.drift.state import DriftState
from monitor.durations import MINUTE
from monitor.pipeline.drift.handovers import load_lineages, plan_handover
from monitor.pipeline.drift.updates import save_changed_state
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scoring.scorer_process import ScorerFailedError, ScorerProcess
from monitor.pipeline.scoring.sentences import trim_answers
from monitor.signals.values import record_of
from monitor.store.database import Connection
from monitor.store.drift.feed import scores_at
from monitor.store.drift.states import load_state, lock_state
from monitor.store.events.exchanges import with_unknown_contexts
from monitor.store.events.texts import load_texts

log = structlog.get_logger(__name__)

_BATCH = 16  # Small, since fresh answers wait for the scorer meanwhile.
_LEASE = 2 * MINUTE
_LOG_INTERVAL = MINUTE
_MAX_FAILURES = 5  # Each is waited out for a lease. After them, a batch that fails is left out.
# New scores wait for this many answers, or for up to the second number if a paging signal needs it.
_FIRST_ANSWERS = 200
_MAX_FIRST_ANSWERS = 500


@dataclass(frozen=True)
class RescoringProgress:
    """What one replica knows of the work. Transactions return a new one, and change none."""

    # A replica of an older version saves the state without the handover, so a copy stays here.
    handover: Handover | None = None
    blocks_scores: bool = True  # False once it only makes the carried baselines more exact.
    is_done: bool = False


class Rescoring:
    """Rescores one service's kept answers for its baselines. Stored rows keep their scores."""

    def __init__(
        self, runtime: Runtime, scorer: ScorerProcess, service: str, settings: DriftSettings
    ) -> None:
        fingerprint = scorer.fingerprint_of(service)
        assert fingerprint is not None
        self.progress = RescoringProgress()
        self._runtime = runtime
        self._scorer = scorer
        self._fingerprint = fingerprint
        self._service = service
        self._settings = settings
        self._worker = secrets.token_hex(6)
        self._logged_at = runtime.clock()

    async def step(self) -> bool:
        """Rescore one batch. Gives False if there is none for this replica at the moment."""
        database = self._runtime.database
        if not self._scorer.is_up:
            return False
        # The first look takes no lock.
        self.progress, may_work = await database.read(self._look)
        if not may_work:
            return False
        if self.progress.handover is None:
            await self._plan()
        self.progress, handover = await database.write(self._claim)
        if handover is None:
            return False
        batch, handover.pending = handover.pending[:_BATCH], handover.pending[_BATCH:]
        if not await self._score(handover, await database.read(scores_at, batch)):
            handover.failures += 1
            if handover.failures <= _MAX_FAILURES:
                handover.pending += batch
                handover.worker = None
        versions, successors = await database.read(self._conclude, handover)
        was_blocking = self.progress.blocks_scores
        self.progress = await database.write(self._save, handover, versions, successors)
        if was_blocking:
            self._log_progress(len(handover.levels))
        return True

    def _log_progress(self, scored: int) -> None:
        about = {"service": self._service, "scored": scored}
        if not self.progress.blocks_scores:
            log.info("The new scorer has taken over. Scores are tested for drift again.", **about)
        elif self._runtime.clock() >= self._logged_at + _LOG_INTERVAL:
            self._logged_at = self._runtime.clock()
            log.info("Still scoring kept answers again.", **about)

    def _look(self, connection: Connection) -> tuple[RescoringProgress, bool]:
        return self._assess(load_state(connection, self._service).state())

    async def _plan(self) -> None:
        planned = await self._runtime.database.read(plan_handover, self._service, self._fingerprint)
        self.progress = replace(self.progress, handover=planned)
        log.info(
            "The scorer changed. Scoring kept answers again, to carry the baselines over.",
            service=self._service,
            answers=len(planned.pending),
        )

    def _assess(self, state: DriftState) -> tuple[RescoringProgress, bool]:
        """The progress that a saved state shows, and whether this replica may take a batch."""
        saved, handover = state.handover, self.progress.handover
        if saved and saved.fingerprint == self._fingerprint:
            handover = saved
        blocks_scores = state.fingerprint != self._fingerprint
        is_refining = bool(handover and handover.early_versions)
        is_done = not (state.is_rescoring if blocks_scores else is_refining)
        # A lease that only refines the outgoing scorer's baselines gives way.
        is_leased = (
            saved is not None
            and not (blocks_scores and saved.fingerprint == state.fingerprint)
            and saved.worker != self._worker
            and saved.leased_until > self._runtime.clock()
        )
        if is_leased:
            return RescoringProgress(None, blocks_scores, is_done), False
        return RescoringProgress(handover, blocks_scores, is_done), not is_done

    def _claim(self, connection: Connection) -> tuple[RescoringProgress, Handover | None]:
        """Take the lease. Gives the progress, and a copy of the handover to work on if it did."""
        stored = lock_state(connection, self._service)
        state = stored.state()
        progress, may_work = self._assess(state)
        if not may_work or progress.handover is None:
            return progress, None
        if state.is_rescoring and not progress.blocks_scores:
            # A later scorer waits, and starts from the same sources.
            return replace(progress, is_done=True), None
        until = self._runtime.clock() + _LEASE
        state.handover = replace(progress.handover, worker=self._worker, leased_until=until)
        save_changed_state(connection, stored, state, self._settings, self._runtime.clock())
        return replace(progress, handover=state.handover), deepcopy(state.handover)

    async def _score(self, handover: Handover, rows: Sequence[Observation]) -> bool:
        """Record the rows' new scores in the handover. Gives False if the scorer failed on all."""
        keyed = {(self._service, row.event_id or ""): row for row in rows}
        contents = await self._runtime.database.read(load_texts, keyed)
        if not contents:
            return True
        answers = {key: (self._service, content) for key, content in contents.items()}
        trimmed = await trim_answers(self._runtime.database, self._settings, answers)
        try:
            kept = [one.content for one in trimmed.values()]
            scores = await self._scorer.score(kept, [self._service] * len(kept))
        except ScorerFailedError as error:
            log.warning("Scoring kept answers failed.", service=self._service, cause=str(error))
            return False
        unknown = await self._runtime.database.read(with_unknown_contexts, contents)
        for key, score in zip(contents, scores, strict=True):
            if levels := score_levels(
                record_of(score.without_contexts() if key in unknown else score)
            ):
                embedding = np.array(score.query_embedding) if score.query_embedding else None
                handover.record(keyed[key], replace(keyed[key], levels=levels, embedding=embedding))
        if errors := [score.error for score in scores if score.error]:
            about = {"service": self._service, "answers": len(errors), "cause": errors[0]}
            log.warning("Scoring kept answers failed.", **about)
        return len(errors) < len(scores)

    def _conclude(
        self, connection: Connection, handover: Handover
    ) -> tuple[dict[str, int], dict[str, Successor] | None]:
        """The baselines' versions, and their successors if it is time to put those in place."""
        state, count = load_state(connection, self._service).state(), len(handover.levels)
        if handover.pending and (count < _FIRST_ANSWERS or not self.progress.blocks_scores):
            return _versions(state), None
        rows = scores_at(connection, list(handover.levels))
        successors = {}
        for signal, lineage in load_lineages(connection, self._service, state).items():
            if not self.progress.blocks_scores:  # The early estimate is no source for the last.
                lineage = {key: old for key, old in lineage.items() if key != self._fingerprint}
            if lineage:
                chooser = SuccessorChooser(signal, handover, rows, self._settings.margin_of(signal))
                successors[signal] = chooser.choose(lineage, state.watches[signal].alarm)
        paging = successors.keys() & self._settings.drift_page_signals
        is_armed = all(successors[signal].baseline for signal in paging)
        is_time = is_armed or count >= _MAX_FIRST_ANSWERS or not handover.pending
        return _versions(state), successors if is_time else None

    def _save(
        self,
        connection: Connection,
        handover: Handover,
        versions: dict[str, int],
        successors: dict[str, Successor] | None,
    ) -> RescoringProgress:
        """Save a batch's scores, and put the successors in place if there are any."""
        stored = lock_state(connection, self._service)
        state = stored.state()
        saved, is_bound = state.handover, state.fingerprint == self._fingerprint
        is_wanted = not is_bound and state.is_rescoring if self.progress.blocks_scores else is_bound
        # Another replica may have taken over. Whichever finishes a batch first goes on.
        is_overtaken = saved and (
            saved.fingerprint != self._fingerprint or len(saved.levels) > len(handover.levels)
        )
        if is_overtaken or not is_wanted:
            return replace(self.progress, handover=None)
        state.handover = handover = replace(handover)
        # If someone has changed a baseline meanwhile, the next step concludes again.
        if successors is not None and versions == _versions(state):
            if is_bound:
                refine(state, successors)
            else:
                rebind(state, self._fingerprint, successors, self._runtime.clock())
            handover.early_versions = {
                signal: state.watches[signal].baseline.origin.version
                for signal, successor in successors.items()
                if successor.can_be_refined
            }
            if not handover.early_versions:
                state.handover = None
        save_changed_state(connection, stored, state, self._settings, self._runtime.clock())
        blocks_scores = state.fingerprint != self._fingerprint
        return RescoringProgress(state.handover, blocks_scores, is_done=state.handover is None)


def _versions(state: DriftState) -> dict[str, int]:
    return {name: watch.baseline.origin.version for name, watch in state.watches.items()}
