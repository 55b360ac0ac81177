"""Making a service's baselines again from their own answers, after the scorer has changed."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import sqlalchemy as sa
import structlog

from monitor.drift.changes import one_per_session, rebind
from monitor.drift.detector import Detector
from monitor.drift.observations import Observation, score_levels
from monitor.drift.settings import DriftSettings
from monitor.drift.signals import SIGNALS
from monitor.drift.state import ServiceState
from monitor.pipeline.runtime import Runtime
from monitor.pipeline.scorer_process import ScorerFailedError, ScorerProcess
from monitor.store.drift_feed import retained_scores
from monitor.store.drift_states import load_state, lock_state, prepare_update, save_update
from monitor.store.texts import load_texts

log = structlog.get_logger(__name__)

_BATCH = 16  # Small, since fresh answers wait for the scorer meanwhile.


class Rescoring:
    """The new scores make baselines and nothing else: the stored rows keep their own."""

    def __init__(
        self, runtime: Runtime, scorer: ScorerProcess, service: str, settings: DriftSettings
    ) -> None:
        self._runtime = runtime
        self._scorer = scorer
        self._service = service
        self._settings = settings

    async def run(self, fingerprint: str) -> None:
        database = self._runtime.database
        before, retained = await database.read(self._read)
        if before.fingerprint == fingerprint:  # Another replica has done it.
            return
        rows = list({row.position: row for rows in retained.values() for row in rows}.values())
        log.info(
            "The scorer changed. Rescoring the baselines.", service=self._service, rows=len(rows)
        )
        fresh: dict[int | None, Observation] = {}
        for start in range(0, len(rows), _BATCH):
            fresh |= {row.position: row for row in await self._score(rows[start : start + _BATCH])}
        rescored = {
            signal: [fresh[row.position] for row in rows if row.position in fresh]
            for signal, rows in retained.items()
        }
        relearning = await database.write(self._save, before, fingerprint, rescored)
        if relearning:
            log.warning(
                "Too few of the baselines' answers are kept, so they are being learned again.",
                service=self._service,
                signals=relearning,
            )

    def _read(self, connection: sa.Connection) -> tuple[ServiceState, dict[str, list[Observation]]]:
        state = load_state(connection, self._service).state()
        limit = self._settings.drift_baseline_scores * 3 // 2  # Not every row has every signal.
        return state, {
            signal: one_per_session(
                retained_scores(connection, self._service, watch.baseline.ranges, limit)
            )
            for signal, watch in state.watches.items()
            if SIGNALS[signal].from_scorer
        }

    async def _score(self, rows: Sequence[Observation]) -> list[Observation]:
        keyed = {(self._service, row.event_id or ""): row for row in rows}
        contents = await self._runtime.database.read(load_texts, keyed)
        while not self._scorer.is_up:  # noqa: ASYNC110 (the scoring worker restarts it)
            await asyncio.sleep(1)
        try:
            scores = await self._scorer.score(list(contents.values()))
        except ScorerFailedError as error:
            log.warning("Some answers are left out of the new baselines.", cause=str(error))
            return []
        return [
            replace(
                keyed[key],
                levels=score_levels(asdict(score)),
                embedding=np.array(score.query_embedding) if score.query_embedding else None,
            )
            for key, score in zip(contents, scores, strict=True)
        ]

    def _save(
        self,
        connection: sa.Connection,
        before: ServiceState,
        fingerprint: str,
        rescored: dict[str, list[Observation]],
    ) -> list[str]:
        """Gives the signals that had a baseline and must learn again."""
        lock_state(connection, self._service)
        stored = load_state(connection, self._service)
        state, now = stored.state(), self._runtime.clock()
        # Another replica has finished first, or someone has changed a baseline meanwhile.
        if _versions(state) != _versions(before):
            return []
        usable = [name for name, watch in state.watches.items() if watch.baseline.is_usable]
        rebind(state, fingerprint, rescored, now)
        save_update(connection, prepare_update(stored, Detector(self._settings, state)), now)
        return [name for name in usable if not state.watches[name].baseline.is_usable]


def _versions(state: ServiceState) -> dict[str, int]:
    return {
        name: watch.baseline.origin.version
        for name, watch in state.watches.items()
        if SIGNALS[name].from_scorer
    }
