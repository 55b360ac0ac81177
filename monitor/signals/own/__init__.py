"""A team's own signals: the scores that it sends, its checks, and its scorers."""
