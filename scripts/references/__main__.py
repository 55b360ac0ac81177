"""Writes the reference pages, and renews the chart's copies of the rules and dashboards.

python -m scripts.references
"""

from scripts import chart_files
from scripts.references import pages

for path, text in pages().items():
    path.write_text(text, encoding="utf-8")
chart_files.write()
