"""What the `baseline` commands print."""

import json
from collections.abc import Sequence

from monitor.cli.output.drift import number, print_table, to_the_minute
from monitor.drift.baselines.requests import Action
from monitor.drift.views import View
from monitor.durations import DAY
from monitor.phrasing import printable
from monitor.web.wording import rough_duration


def print_baselines(views: Sequence[View], history: bool, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"services": views}, indent=2))
    elif not any(view["signals"] for view in views):
        print("There are no baselines yet. They are learned from each service's first scores.")
    elif history:
        _print_history(views)
    else:
        _print_signals(views)
        _print_advice(views)


def print_change(view: View, action: Action) -> None:
    changed = {signal: view["signals"][signal] for signal in view["changed"]}
    _print_signals([view | {"signals": changed}])
    if warnings := _blind_spots(view["service"], changed) + _still_firing(view, action):
        print("", *map(printable, warnings), sep="\n")


def print_way_back(action: Action) -> None:
    if action == "undo":
        print(
            "\nThe drift test starts afresh from this baseline. An alert that had ended fires "
            "again only when new scores show the fall."
        )
    else:
        print("\n`rag-monitor baseline undo`, with the same --url or --store, takes this back.")


def _still_firing(view: View, action: Action) -> list[str]:
    """Name the signals that still drift: one fall moves several, each with its own alert."""
    firing = {name: signal["drift"] for name, signal in view["signals"].items() if signal["drift"]}
    lines = [
        f"{view['service']}: {name} is still drifting, and its {drift['severity']} stays open."
        for name, drift in firing.items()
    ]
    if firing and action == "accept":
        lines.append(f"If that is intended too, repeat this with --signal {','.join(firing)}.")
    return lines


def _print_signals(views: Sequence[View]) -> None:
    print_table(
        {
            "Service": view["service"],
            "Signal": name,
            "State": _state(signal),
            ">Baseline": number(signal["baseline"]),
            ">Scores": "" if signal["baseline"] is None else f"{signal['baseline_count']:,}",
            ">Limit": number(signal["limit"]),
            ">Pages at": number(signal.get("paging_limit")),  # An older service has none.
            ">Current": number(signal["current"]),
            "Version": f"{signal['version']} {signal['source']}",
            "Drift": signal["drift"]["severity"] if signal["drift"] else "",
        }
        for view in views
        for name, signal in view["signals"].items()
    )


def _state(signal: View) -> str:
    if signal["state"] == "learning":
        return f"learning {signal['progress']:.0%}"
    return str(signal["state"])


def _print_history(views: Sequence[View]) -> None:
    print_table(
        {
            "Service": view["service"],
            "Signal": version["signal"],
            ">Version": str(version["version"]),
            "Made (UTC)": to_the_minute(version["created_at"]),
            "How": version["source"],
            ">Baseline": number(version["value"]),
            ">Scores": f"{version['count']:,}",
            "By": version["author"] or "",
            "Reason": version["reason"] or "",
        }
        for view in views
        for version in view["history"]
    )


def _print_advice(views: Sequence[View]) -> None:
    for view in views:
        service, signals = view["service"], view["signals"]
        advice = _blind_spots(service, signals)
        advice += [f"{service}: {notice}" for notice in view.get("notices", [])]
        if signals.get("faithfulness", {}).get("state") == "learning":
            advice.append(
                f"{service} is still learning. Repeats of a question or a session count only now "
                "and then. `baseline set --since 24h --provisional` skips the wait."
            )
        if view["incident_url"]:
            advice.append(f"Drift is firing in {service}: {view['incident_url']}")
        for name, signal in signals.items():
            if signal["improved"]:
                advice.append(
                    f"The {name} of {service} has improved for good. To protect that, run "
                    f"`rag-monitor baseline accept --signal {name} --reason ...`."
                )
        if seconds := signals.get("faithfulness", {}).get("expected_detection_seconds"):
            remedy = " Set `min_per_hour` to score more answers." if seconds > DAY else ""
            advice.append(
                f"{service}: a fall in faithfulness of twice the margin takes about "
                f"{rough_duration(seconds)} to detect.{remedy}"
            )
        if advice:
            print("", *map(printable, advice), sep="\n")


def _blind_spots(service: str, signals: View) -> list[str]:
    return [
        f"{service}: no fall in {name} can be told from this baseline's own noise. Set it from "
        "more scores, or with --provisional."
        for name, signal in signals.items()
        if signal["state"] == "frozen" and signal["limit"] is None
    ]
