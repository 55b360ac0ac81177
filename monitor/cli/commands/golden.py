"""`rag-monitor golden`."""

import asyncio
import time
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import options
from monitor.cli.options import load_settings
from monitor.cli.output.streams import new_file, note, open_output


def export(
    output: options.OutputFile = None,
    service: Annotated[str | None, typer.Option(help="Only this service's answers.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="AGE|TIME", help="Only what was reviewed or flagged since, like 7d."),
    ] = None,
    reviewed_only: Annotated[
        bool, typer.Option("--reviewed-only", help="Leave out answers that nobody has labelled.")
    ] = False,
    store: options.Store = None,
    config: options.Config = None,
) -> None:
    """Write reviewed, voted-down and flagged answers as a golden set, in JSON Lines."""
    from monitor.access.grants import only
    from monitor.events.moments import read_moment
    from monitor.review.golden import GoldenExport
    from monitor.review.opening import open_store

    start = read_moment(since, "--since", time.time()) if since else 0.0
    settings = load_settings(config, store=store)
    with open_store(settings, service) as database, open_output(output) as file:
        golden = database.read_now(GoldenExport, only(service), start, reviewed_only)
        for batch in golden.batches:
            file.write(database.read_now(golden.read, batch))
    written = golden.written
    note(
        f"Wrote {written['reviewed']:,} reviewed, {written['voted_down']:,} voted-down and "
        f"{written['flagged']:,} flagged answers. Left out {golden.duplicates:,} duplicates and "
        f"{golden.without_text:,} whose text is not kept."
    )
    if golden.disagreed:
        note(
            f"Reviewers disagree on {golden.disagreed:,}. The majority's verdict is written, and "
            "none for a tie."
        )


def generate(
    docs: Annotated[Path, typer.Argument(help="A folder of Markdown, text, HTML, PDF or Word.")],
    count: Annotated[int, typer.Option(min=1, help="How many rows to write.")] = 50,
    unanswerable: Annotated[
        float, typer.Option(min=0, max=1, help="The share that the documents do not answer.")
    ] = 0.1,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Default: standard output.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed picks other passages.")] = 0,
    encoding: options.Encoding = None,
    config: options.Config = None,
) -> None:
    """Draft questions, answers and source passages from documents, with the judge's LLM."""
    if not 0 <= unanswerable <= 1:  # NaN passes the option's own limits.
        raise typer.BadParameter("it must be from 0 to 1", param_hint="--unanswerable")

    from monitor.cli.output.progress import progress
    from monitor.evaluation.generation.corpus import read_corpus
    from monitor.evaluation.generation.generator import GoldenSetWriter

    writer = GoldenSetWriter(load_settings(config), progress, note)
    corpus = read_corpus(docs, encoding, note)
    with new_file(output) as rows:
        asyncio.run(writer.write(corpus, rows, count, unanswerable, seed))
    note("A model wrote these rows. Read them before you gate a release on them.")
