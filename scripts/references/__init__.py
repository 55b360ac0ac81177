"""The reference pages of docs/, built from the product's code. Each page has a module."""

from pathlib import Path

from scripts.references.api import api_page
from scripts.references.commands import commands_page
from scripts.references.evaluation_metrics import evaluation_metrics_page
from scripts.references.formats import formats_page
from scripts.references.metrics import declared_metrics, metrics_page
from scripts.references.settings import settings_page

__all__ = ["DOCS", "declared_metrics", "metrics_page", "pages"]

DOCS = Path(__file__).parents[2] / "docs"
_NOTICE = "<!-- Written by `python -m scripts.references`. Change the code, not this page. -->"
_PAGES = {
    "settings.md": settings_page,
    "metrics.md": metrics_page,
    "commands.md": commands_page,
    "api.md": api_page,
    "evaluation-metrics.md": evaluation_metrics_page,
    "formats.md": formats_page,
}


def pages():
    """The text of each page, by its path."""
    return {DOCS / name: "\n\n".join([_NOTICE, *build()]) + "\n" for name, build in _PAGES.items()}
