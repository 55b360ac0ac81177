"""Files of past scores, for `backtest` and `baseline set`."""

from collections.abc import Iterator
from pathlib import Path

from monitor.drift.observations import Observation, read_record
from monitor.errors import UserError
from monitor.events.files import read_rows
from monitor.events.rejects import BadEventError


def read_observations(path: Path) -> Iterator[tuple[str, Observation]]:
    """Each row with its service. A bad row stops it, since a gap would shift every index."""
    has_scores = False
    for row in read_rows(path):
        if row.error:
            raise UserError(f"{path}, line {row.line}: {row.error}")
        try:
            service, observation = read_record(row.data)
        except BadEventError as error:
            raise UserError(f"{path}, line {row.line}: {error}") from None
        if observation.levels:
            has_scores = True
        yield service, observation
    if not has_scores:
        raise UserError(
            f"{path} holds no scores. Rows need `faithfulness`, `answer_relevancy`, "
            "`hallucinated`, `context_relevancy`, `outcome` or `rating`: "
            "`rag-monitor score FILE --format jsonl` writes them."
        )
