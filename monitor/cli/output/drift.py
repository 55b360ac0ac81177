"""What `backtest` prints, and the tables that it shares with `baseline`."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from monitor.cli.output.streams import note
from monitor.drift.backtest import Backtest, Transition
from monitor.drift.settings import DriftSettings
from monitor.drift.status import AlarmStatus, iso_time, service_status
from monitor.phrasing import counted, one_line, printable

_PIPE_WIDTH = 200


def transition_line(transition: Transition) -> str:
    alarm, suspect = transition.alarm, transition.alarm.suspect
    record = {
        "service": transition.service,
        "signal": transition.signal,
        "state": transition.state,
        "index": transition.index,
        "baseline": round(alarm.baseline, 4),
        "current": round(alarm.current, 4),
        "suspect": suspect and {"label": suspect.label, "value": suspect.value},
        "severity": alarm.severity,
        "cause": alarm.cause,
        "stage": alarm.shown_stage,
        "count": alarm.count,
        "timestamp": iso_time(transition.time),
        "onset": iso_time(alarm.onset),
    }
    texts = {"sentence": transition.sentence, "question": transition.question}
    if alarm.documents:
        record["documents"] = [one.name for one in alarm.documents]
    return json.dumps(record | {name: text for name, text in texts.items() if text})


def print_table(cells: Iterable[Mapping[str, str]]) -> None:
    """Print rows of cells by column, less the empty columns. A name after > is aligned right."""
    rows = list(cells)
    columns = dict.fromkeys(name for row in rows for name in row)
    kept = [name for name in columns if any(row[name] for row in rows)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in kept:
        table.add_column(
            name.lstrip(">"), justify="right" if name[0] == ">" else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(row[name])) for name in kept))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def to_the_minute(time: str | None) -> str:
    return (time or "")[:16].replace("T", " ")


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def print_backtest(
    run: Backtest, transitions: Sequence[Transition], settings: DriftSettings
) -> None:
    print_table(
        {
            "Service": service,
            "Signal": signal,
            "Baseline is": status.shown_state,
            ">Baseline": number(status.baseline),
            ">From scores": f"{status.baseline_count:,}",
            ">At the end": number(status.current),
        }
        for service, detector in run.detectors.items()
        for signal, status in service_status(detector).signals.items()
    )
    outcomes = [_outcome(index, transitions, settings) for index in range(len(transitions))]
    if transitions:
        print()
        print_table(
            {
                "Service": transition.service,
                ">Row": str(transition.index),
                "UTC": to_the_minute(iso_time(transition.time)),
                "Signal": transition.signal,
                "Event": outcome,
                ">Baseline": number(transition.alarm.baseline),
                ">Current": number(transition.alarm.current),
                "Cause": _cause(transition.alarm) if transition.state == "firing" else "",
            }
            for transition, outcome in zip(transitions, outcomes, strict=True)
        )
    for one in transitions:
        if one.sentence:
            where = f"From row {one.index:,}, {one.service} is judged without this sentence"
            print(f"\n{where}: {printable(one.sentence)}")
    floods = {
        one.alarm.suspect.segment: one.question
        for one in transitions
        if one.alarm.suspect and one.question
    }
    for segment, question in floods.items():
        print(f"\n{printable(f'{segment} is: {question}')}")
    pages, tickets = outcomes.count("page"), outcomes.count("ticket")
    verdict = "It would have paged" if pages else "It would not have paged"
    print(
        f"\n{verdict}: {counted(pages, 'paging alert')} and {counted(tickets, 'ticket')} "
        f"in {counted(run.rows.total(), 'row')}."
    )


def print_notes(run: Backtest) -> None:
    """Print the reasons why silence may not mean health."""
    for service, index in run.scorer_changes:
        note(
            f"The scorer of {service} changed at row {index}, so its baselines were learned again, "
            "after any drift that was firing had ended."
        )
    for service, detector in run.detectors.items():
        state = detector.state
        if state.recurring.has_fired:
            note(
                f"The relevancy of {service} was not tested on answers with a recurring sentence. "
                "To test it, put the sentence in `ignore_sentences` and run `score` again."
            )
        baselines = [watch.baseline for watch in state.watches.values()]
        if not any(baseline.is_usable for baseline in baselines):
            note(f"{service} has too few scores, or too few sessions, to learn a baseline.")
        elif all(baseline.may_miss_cycles for baseline in baselines):
            note(
                f"The baselines of {service} were provisional to the end, so only a large fall "
                "could fire. See `drift_baseline_scores` and `drift_provisional_days`."
            )


def _outcome(index: int, transitions: Sequence[Transition], settings: DriftSettings) -> str:
    transition = transitions[index]
    if transition.state == "resolved":
        return "resolved"
    for later in range(index + 1, len(transitions)):
        end = transitions[later]
        is_same_signal = (end.service, end.signal) == (transition.service, transition.signal)
        if is_same_signal and end.state == "resolved":
            is_page = transition.alarm.severity == "page"
            own = settings.for_service(transition.service)
            if is_page and end.time and not transition.alarm.is_paging(end.time, own):
                return "too brief to page"
            break
    return transition.alarm.severity


def _cause(alarm: AlarmStatus) -> str:
    parts = []
    if suspect := alarm.suspect:
        name = f"{suspect.label}={suspect.value}"
        parts.append(f"more traffic with {name}" if alarm.cause == "mix" else name)
    if alarm.documents:
        parts.append(f"corpus: {', '.join(one_line(one.name, 80) for one in alarm.documents)}")
    elif alarm.stage != "unknown":
        parts.append(alarm.stage.replace("_", " "))
    return ", ".join(parts)
