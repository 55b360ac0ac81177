"""Two ways to show the demo: redrawn in place on a terminal, and line by line in a pipe or log."""

from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from monitor.demo import pictures
from monitor.demo.readings import RECENT, Readings
from monitor.demo.traffic import SERVICE
from monitor.web import wording

_MAX_WIDTH = 100
_BAR_WIDTH = 20
_ANSWERS_PER_LINE = 10


class Screen:
    """Shows progress line by line. It is a context manager for the time that traffic flows."""

    def __init__(self, console: Console, readings: Readings) -> None:
        self._console = console
        self._readings = readings
        self._answers_shown = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._print_line()

    def introduce(self, url: str) -> None:
        self._console.print(
            f"[bold]rag-monitor demo[/]  {url}\n\n"
            f"A made-up {SERVICE} answers questions about bike hire. The real service scores\n"
            "every answer on this machine. In production it takes a tenth, learns for longer,\n"
            "and lets a fall last five minutes before it pages.\n\n"
            "[dim]Loading the models. The first run downloads and prepares them.[/]"
        )

    def step(self, title: str) -> None:
        self._console.print(f"\n{title}\n")
        self._console.print(
            f"{'Answers':>7}  {f'Faithfulness, last {RECENT}':<26} Relevancy  Drift test"
        )

    def update(self) -> None:
        if len(self._readings.answers) >= self._answers_shown + _ANSWERS_PER_LINE:
            self._print_line()

    def conclude(self) -> None:
        for picture in (pictures.page(self._readings), pictures.bad_answer(self._readings)):
            self._console.print()
            self._console.print(picture)

    def point_onward(self) -> None:
        self._console.print(
            "\n[bold]Next:[/] two services, canary verdicts, stale documents and your own scores.\n"
            '  rag-monitor demo --act 2   [dim]or[/]   make demo ARGS="--act 2"'
        )

    def invite(self, url: str) -> None:
        self._console.print(invitation(url))

    def _print_line(self) -> None:
        readings = self._readings
        self._answers_shown = len(readings.answers)
        faithfulness = readings.recent_mean("faithfulness")
        bar = "█" * round((faithfulness or 0) * _BAR_WIDTH)
        self._console.print(
            f"{self._answers_shown:>7}  {wording.score(faithfulness):>4} {bar:·<{_BAR_WIDTH}} ",
            f"{wording.score(readings.recent_mean('answer_relevancy')):>9} ",
            pictures.state(readings, "faithfulness"),
        )


class LiveScreen(Screen):
    def __init__(self, console: Console, readings: Readings) -> None:
        super().__init__(console, readings)
        self._live = Live(console=console, auto_refresh=False)
        self._title = Text()

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        # The feed makes way for the page.
        self._live.update(self._overview())
        self._live.stop()

    def step(self, title: str) -> None:
        self._title = Text(title, style="bold cyan")

    def update(self) -> None:
        self._live.update(Group(self._overview(), "", pictures.feed(self._readings)), refresh=True)

    def _overview(self) -> Group:
        chart = pictures.chart(self._readings, min(self._console.width, _MAX_WIDTH))
        return Group("", self._title, "", chart, "", pictures.signals(self._readings))


def invitation(url: str) -> str:
    return (
        "\n[bold]The service is still up.[/] Ctrl-C stops it and deletes its store.\n"
        f"  Review pages   {url}/\n"
        f"  Metrics        {url}/metrics"
    )


def open_screen(readings: Readings) -> Screen:
    console = Console(highlight=False)
    return (LiveScreen if console.is_interactive else Screen)(console, readings)
