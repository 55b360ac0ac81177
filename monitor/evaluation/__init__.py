"""Golden sets, their metrics, the release gate and its reports."""
