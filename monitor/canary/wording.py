"""A verdict's figures as people read them, on the page and in the terminal."""

from monitor.canary.report import View

REFERENCES = {
    "concurrent": "concurrent traffic",
    "baseline": "the baseline",
    "earlier": "earlier traffic",
    "fixed": "a fixed rate",
}


def figures(signal: View) -> dict[str, str]:
    """Empty texts for a signal that has no comparison."""
    if signal["difference"] is None:
        return dict.fromkeys(("canary", "reference", "difference", "interval", "limit"), "")
    digits = ".1%" if signal["unit"] == "rate" else ".3f"
    low, high = signal["interval"]
    limit = signal["margin"] if signal["better"] == "lower" else -signal["margin"]
    return {
        "canary": f"{signal['canary']:{digits}}",
        "reference": f"{signal['reference']:{digits}}",
        "difference": f"{signal['difference']:+z{digits}}",
        "interval": f"{low:+z{digits}} to {high:+z{digits}}",
        "limit": f"{limit:+{digits}}",
    }
