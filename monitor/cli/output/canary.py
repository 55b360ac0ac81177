"""What `canary` prints."""

import json

from monitor.canary.report import View
from monitor.canary.wording import REFERENCES, figures
from monitor.cli.output.drift import print_table
from monitor.cli.output.streams import discard_stdout, write_stdout
from monitor.phrasing import printable
from monitor.web.wording import rough_duration


def print_verdict(view: View, as_json: bool) -> None:
    """A reader that leaves early changes no exit status, which here is the verdict."""
    if as_json:
        write_stdout(json.dumps(view, indent=2) + "\n")
        return
    against = f" against {view['against']}" if view["against"] else ""
    release = f"{view['service']} {view['label']}={view['value']}{against}"
    lines = [f"{view['verdict']}: {release}. {view['reason']}"]
    if view["seconds_left"]:
        lines.append(f"A verdict should take about {rough_duration(view['seconds_left'])} more.")
    lines += [f"{name}: {one['note']}" for name, one in view["signals"].items() if one["note"]]
    write_stdout("".join(f"{printable(line)}\n" for line in lines))
    if view["requests"]:
        write_stdout("\n")
        try:
            print_table(_row(name, signal) for name, signal in view["signals"].items())
        except (BrokenPipeError, SystemExit):  # On a closed pipe Rich exits with 1, a rollback.
            discard_stdout()


def _row(name: str, signal: View) -> dict[str, str]:
    shown = figures(signal)
    return {
        "Signal": name,
        "State": signal["state"].replace("_", " "),
        ">Canary": shown["canary"],
        ">n": f"{signal['count']:,}",
        ">Others": shown["reference"],
        ">Difference": shown["difference"],
        ">Interval": shown["interval"],
        ">Limit": shown["limit"],
        "Compared with": REFERENCES.get(signal["compared_with"], ""),
    }
