"""Rewriting tables after an erasure: both databases leave deleted bytes in their files."""
