"""Prints all of the scorer's figures: python -m benchmarks.scoring DATA [--cache FILE]"""

from benchmarks.scoring import accuracy, languages, speed

if __name__ == "__main__":
    arguments = accuracy.parse_arguments(__doc__)
    speed.report(arguments.data)  # First, since a child inherits its parent's peak memory.
    accuracy.report(arguments)
    languages.report()
