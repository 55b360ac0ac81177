"""Small pieces of the messages that people read."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str, stand_in: str = " ") -> str:
    """One line with no control character, which a terminal would obey."""
    return "".join(character if character.isprintable() else stand_in for character in text)
