"""Builders and harnesses that tests of several parts share."""
