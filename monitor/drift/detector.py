"""The drift detector of one service. `serve` and `backtest` both run it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from monitor.drift.baselines.baseline import Warmup
from monitor.drift.baselines.definitions import adopt
from monitor.drift.detection.alarms import Alarm, AlarmState, Cause, Diagnosis
from monitor.drift.detection.sessions import QuestionFilter, SessionFilter, one_per_session
from monitor.drift.detection.watch import Watch
from monitor.drift.detection.watch_state import WatchState
from monitor.drift.diagnosis.documents import are_newly_retrieved, find_documents
from monitor.drift.diagnosis.episodes import present_episode
from monitor.drift.diagnosis.stages import find_stage
from monitor.drift.diagnosis.suspects import ScoreWindow, Suspect
from monitor.drift.observations import Observation, label_of, source_of, stream_of
from monitor.drift.settings import DriftSettings
from monitor.drift.state import DriftState
from monitor.durations import MINUTE
from monitor.signals.registry import Source

HISTORY = 2000  # How many recent answers, and how many votes, a diagnosis looks at.

# A former scorer that has the field to itself for this long is back, not a replica that lags.
_ROLLBACK_SCORES = 10
_ROLLBACK_SECONDS = 10 * MINUTE
_REMEMBERED_LABEL_SETS = 1000
_SCORER = Source.SCORER.name  # Looking up a member is slow enough to show in `backtest`.
_REFUSALS = "refusal_rate"
_MIN_QUESTIONS = 30  # Among fewer, it is no flood that one of them has a large share.


@dataclass(frozen=True, slots=True)
class AlarmChange:
    """An alarm fired, went from a ticket to a page, or resolved. The next score may change it."""

    signal: str
    state: AlarmState
    alarm: Alarm


class DriftDetector:
    def __init__(self, settings: DriftSettings, state: DriftState | None = None) -> None:
        self.state = state or DriftState()
        if state is None:
            adopt(self.state, settings.own.signals, None)
        self.settings = settings
        self._paging = settings.paging_signals
        self.has_diagnosed = False
        self._watches: dict[str, Watch] = {}
        # These three are by stream.
        self._histories: dict[str, deque[Observation]] = defaultdict(lambda: deque(maxlen=HISTORY))
        self._filters = {
            Source.SCORER.name: self.state.answers,
            Source.ENDINGS.name: self.state.endings,
            Source.FEEDBACK.name: self.state.votes,
        } | {
            stream_of(name): self.state.own_sessions.setdefault(name, SessionFilter())
            for name in self.state.own
        }
        self._repeats: dict[str, QuestionFilter] = {}
        self._releases: dict[tuple[str, ...], list[str]] = {}

    def observe(self, observation: Observation) -> list[AlarmChange]:
        """Test the next answer or vote, in the order of time, and learn from it."""
        changes = []
        for part in observation.by_stream():
            changes += self._observe(part)
        return changes

    def _observe(self, observation: Observation) -> list[AlarmChange]:
        state, stream = self.state, observation.stream
        is_scored = stream == _SCORER
        if not observation.levels or (is_scored and not self._is_comparable(observation)):
            return []
        releases = self._releases.get(observation.segments)
        if releases is None:
            releases = self._find_releases(observation.segments)
        if observation.sketch:
            observation = state.recurring.observe(observation, releases)
        levels = observation.levels
        counts = is_new_session = self._filters[stream].admits(observation.session_id)
        questions = self._repeats.get(stream) or self._question_filter(stream)
        if is_new_session:
            counts = questions.admits(observation.question, releases)
        may_flood = is_new_session and len(questions.counted) >= _MIN_QUESTIONS
        may_flood &= not observation.backfill
        if counts and not observation.backfill:
            self._histories[stream].append(observation)
        changes, paging = [], self._paging
        for signal, score in levels.items():
            watch = self._watches.get(signal) or self.watch(signal)
            baseline = watch.state.baseline
            may_learn, alarm_state = True, None
            if warmup := baseline.warmup:
                # A young baseline could not tell another signal's fault from its own normal.
                may_learn = not (is_scored and warmup.pieces is not None and self._is_paging())
                warmup.rows += may_learn
                if not baseline.is_usable and baseline.origin.is_new_scorer and self._is_paging():
                    # A fault may have reached this signal too, and must not become its normal.
                    baseline.warmup = Warmup.from_nothing()
            if counts:
                alarm_state = watch.add(score, observation, releases, may_learn)
            is_flooding = may_flood and (not counts or watch.state.flood.lead)
            if is_flooding and not alarm_state and signal in paging:
                alarm_state = watch.follow_flood(score, observation, not counts)
            if alarm_state:
                alarm = watch.state.alarm or watch.ended
                assert alarm is not None
                changes.append(AlarmChange(signal, alarm_state, alarm))
                if alarm_state == "resolved" and alarm.is_fall and is_scored:
                    self._corroborate_recovery()
                elif alarm.is_fall and is_scored and signal in paging:
                    self._unlearn(alarm)
        if observation.embedding is not None and counts and self._is_learning_questions():
            state.questions.add(observation.embedding)
        return changes

    def watch(self, signal: str) -> Watch:
        if signal not in self._watches:
            state = self.state.watches.setdefault(signal, WatchState())
            self._watches[signal] = Watch(
                signal, state, self.settings, self._diagnose, self._recent_rows
            )
        return self._watches[signal]

    def recall(self, earlier: Iterable[Observation]) -> None:
        """Give a detector that was loaded from its state the rows that came before, in order."""
        comparable = (None, self.state.fingerprint)  # A vote has no fingerprint.
        rows = (row for row in earlier if row.fingerprint in comparable)
        for row in one_per_session(rows, self.settings.drift_release_labels):
            self._histories[row.stream].append(self.state.recurring.without_findings(row))

    def has_new_scorer(self, observation: Observation) -> bool:
        """Whether this score's fingerprint means that the baselines must be made again."""
        state, fingerprint, time = self.state, observation.fingerprint, observation.time
        if fingerprint is None or state.fingerprint in (None, fingerprint):
            return False
        is_former = fingerprint in state.former_fingerprints
        has_lasted = time is None or time - (state.own_score_at or 0) >= _ROLLBACK_SECONDS
        return not is_former or (has_lasted and state.foreign_scores >= _ROLLBACK_SCORES)

    def _find_releases(self, segments: tuple[str, ...]) -> list[str]:
        """Pick the segments of a row that have tests of their own."""
        state, labels = self.state, self.settings.drift_release_labels
        releases = [segment for segment in segments if label_of(segment) in labels]
        before = releases if state.constant_releases is None else state.constant_releases
        constant = [name for name in before if name in releases]
        if constant != state.constant_releases or len(self._releases) > _REMEMBERED_LABEL_SETS:
            self._releases.clear()
        state.constant_releases = constant
        self._releases[segments] = [name for name in releases if name not in constant]
        return self._releases[segments]

    def _question_filter(self, stream: str) -> QuestionFilter:
        self._repeats[stream] = self.state.repeats.setdefault(stream, QuestionFilter())
        return self._repeats[stream]

    def _recent_rows(self, signal: str) -> Sequence[Observation]:
        self.has_diagnosed = True
        return self._histories[stream_of(signal)]

    def _unlearn(self, alarm: Alarm) -> None:
        """Take a page's answers out of the young baselines of the signals that have not fired."""
        for signal, state in self.state.watches.items():
            if source_of(signal) is Source.SCORER and not state.alarm:
                self.watch(signal).unlearn(alarm.breach)

    def _is_comparable(self, observation: Observation) -> bool:
        state, fingerprint = self.state, observation.fingerprint
        if state.fingerprint is None:
            state.fingerprint = fingerprint
        if fingerprint is None or fingerprint == state.fingerprint:
            state.foreign_scores, state.own_score_at = 0, observation.time
            return True
        state.foreign_scores += 1
        return False

    def _corroborate_recovery(self) -> None:
        for watch in self.state.watches.values():
            for breach in watch.alarm.breaches if watch.alarm else []:
                if breach.relative_recovery:
                    breach.relative_recovery.is_corroborated = True

    def _is_paging(self) -> bool:
        paging = self._paging
        alarms = [(name, watch.alarm) for name, watch in self.state.watches.items() if watch.alarm]
        return any(alarm.is_fall and name in paging for name, alarm in alarms) if alarms else False

    def _is_learning_questions(self) -> bool:
        watches = self.state.watches
        if any(watch.alarm for watch in watches.values()):
            return False
        # A baseline from a file or a report comes without questions.
        if self.state.questions.count < self.settings.drift_baseline_scores // 5:
            return True
        return "faithfulness" in watches and watches["faithfulness"].baseline.warmup is not None

    def _diagnose(self, signal: str, count: int, within: str | None, again: bool) -> Diagnosis:
        self.has_diagnosed = True
        history = list(self._histories[stream_of(signal)])
        if not any(signal in row.levels and within in (None, *row.segments) for row in history):
            return Diagnosis()
        baseline, labels = self.state.watches[signal].baseline, self.settings.drift_release_labels
        history, count = present_episode(signal, history, baseline, count, within, labels)
        window = ScoreWindow(signal, history, baseline, count, within)
        cause, suspect = self._find_cause(window, self.settings.margin_of(signal), again)
        if cause == "mix":
            return Diagnosis(cause, suspect)

        first = window.first_row(suspect)
        rows = self._answers_since(first)
        segment = suspect.segment if suspect else None
        normal = {
            name: watch.baseline.normal_of(segment)
            for name, watch in self.state.watches.items()
            if watch.baseline.is_usable
        }
        # A release that came with the fall is a likelier cause than the questions.
        is_release = segment is not None and label_of(segment) in labels
        rows = [row for row in rows if segment is None or segment in row.segments]
        questions = None if is_release else self.state.questions
        stage, typical = find_stage(signal, rows, normal, questions, self.state.signals)
        start = next(index for index, row in enumerate(window.rows) if row is first)
        documents = find_documents(signal, window.rows, start, window.normal, segment, is_release)
        if documents and are_newly_retrieved(documents):
            # Irrelevant ones are the strays of a broken search, or the nearest to a new topic.
            plain_stage, _ = find_stage(signal, rows, normal, None, self.state.signals)
            if plain_stage == "retrieval" or (stage == "new_questions" and signal == _REFUSALS):
                documents = []
        return Diagnosis(cause, suspect, stage, [] if documents else typical, documents)

    def _find_cause(
        self, window: ScoreWindow, margin: float, again: bool
    ) -> tuple[Cause, Suspect | None]:
        # A ticket is looked at many times, so it takes more to overrule it.
        if suspect := window.mix_shift(margin, standard_errors=3.5 if again else 2):
            return "mix", suspect
        if suspect := window.worst_segment(self.settings.drift_release_labels):
            return "segment", suspect
        overall_fall = window.normal.mean - float(window.scores[window.start :].mean())
        if window.within and overall_fall < margin / 2:
            return "segment", window.describe(window.within, window.start)
        return "service", None

    def _answers_since(self, first: Observation) -> list[Observation]:
        answers = list(self._histories[_SCORER])
        if first.source is not Source.SCORER:
            return [row for row in answers if row.time and first.time and row.time >= first.time]
        return answers[next(index for index, row in enumerate(answers) if row is first) :]
