"""Markdown for the reference pages."""

import re


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def names(items):
    return ", ".join(f"`{item}`" for item in items)


def meanings_table(title, meanings):
    return table([title, "Meaning"], ([f"`{name}`", text] for name, text in meanings.items()))


def unwrapped(docstring):
    """A docstring with each paragraph, and each item of a list, on one line."""
    return re.sub(r"(?<!\n)\n(?!\n|- ) *", " ", docstring)
