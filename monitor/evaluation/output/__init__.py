"""Reports, gate decisions and comparisons, written in each format."""
