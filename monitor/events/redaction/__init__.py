"""Replacing personal data and secrets with placeholders before text is stored.

Every repetition in a pattern is bounded or ends the pattern, so the time is linear in the text.
"""

from monitor.events.redaction.redactor import Redactor

__all__ = ["Redactor"]
