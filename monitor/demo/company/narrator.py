"""What the second act prints. Each finding is worded from a reply of the service."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from textwrap import indent
from typing import Any

import yaml
from rich.console import Console
from rich.text import Text

from monitor.canary.wording import figures
from monitor.demo.screens import invitation
from monitor.phrasing import counted, listed
from monitor.remote.calls import JsonReply
from monitor.web import wording

_VERDICTS = {"promote": ("PROMOTE", "bold green"), "rollback": ("ROLL BACK", "bold red")}
_SEVERITIES = {"page": ("PAGE", "bold red"), "ticket": ("TICKET", "bold yellow")}
_HEADING_WIDTH = 11


class Narrator:
    def __init__(self, url: str) -> None:
        self._console = Console(highlight=False)
        self._url = url

    def introduce(self, services: Mapping[str, Any], profile: str) -> None:
        block = yaml.safe_dump({"services": services}, default_flow_style=None, sort_keys=False)
        self._console.print(
            f"[bold]rag-monitor demo, act 2[/]  {self._url}\n\n"
            "A made-up bike hire company has two RAG services and one monitor. The real\n"
            f"service scores their answers on this machine, with the {profile} profile.\n"
        )
        self._console.print(Text(indent(block, "  ").rstrip(), "cyan"))

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Print the title, and on a terminal a spinner for as long as the step takes."""
        self._console.print(Text(f"\n{title}", "bold"))
        with self._console.status("Sending traffic"):
            yield

    def baselines(self, services: list[JsonReply], own_score: str) -> None:
        for view in services:
            shown = {name: view["signals"].get(name) for name in ("faithfulness", own_score)}
            learned = (
                f"{name} {wording.score(one['baseline'])}" for name, one in shown.items() if one
            )
            self._line("Normal", f"{view['service']}: {', '.join(learned)}")

    def verdict(self, view: JsonReply) -> None:
        heading, style = _VERDICTS[view["verdict"]]
        release = f"{view['label']}={view['value']}"
        self._line(heading, f"{release}, after {counted(view['requests'], 'request')}", style)
        self._line("Reason", view["reason"])
        shown = figures(view["signals"]["faithfulness"])
        self._line("", "Faithfulness is {canary}, against {reference}.".format_map(shown))
        query = f"service={view['service']}&label={view['label']}&value={view['value']}"
        self._line("See", f"{self._url}/releases?{query}")

    def incident(self, view: JsonReply, signal: str) -> None:
        alarm = view["signals"][signal]
        heading, style = _SEVERITIES[alarm["severity"]]
        before, now = (wording.value_of(alarm[name], signal) for name in ("baseline", "current"))
        change = f"{wording.title_of(signal).lower()} {before} → {now}"
        self._line(heading, f"{view['service']}: {change}", style)
        if suspect := alarm["suspect"]:
            self._line("Suspect", f"{suspect['label']}={suspect['value']}")
        if view["documents"]:
            self._line("Stage", alarm["stage"])
            self._line("Documents", listed(one["id"] for one in view["documents"]))
        self._line("See", view["url"])

    def documents(self, view: JsonReply) -> None:
        for topic in view["gaps"][:1]:
            question, times = topic["questions"][0]["query"], counted(topic["count"], "time")
            self._line("Also", f"“{question}” went unanswered {times}.")
        self._line("See", f"{self._url}/documents?service={view['service']}")

    def worst_answers(self, service: str, signal: str) -> None:
        self._line("Worst", f"{self._url}/queue?service={service}&order={signal}")

    def invite(self) -> None:
        self._console.print(invitation(self._url))

    def _line(self, heading: str, text: str, style: str = "dim") -> None:
        # Left to the terminal to wrap, so that a link stays whole.
        line = Text.assemble("  ", (f"{heading:<{_HEADING_WIDTH}}", style), text)
        self._console.print(line, soft_wrap=True)
