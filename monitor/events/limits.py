"""Fixed limits on one event, set well above what real applications send."""

MAX_NESTING = 64
"""Levels of nesting in a record."""
# A value of two bytes can take two hundred once it is parsed.
MAX_VALUES = 500_000
"""Values in one JSON record."""
MAX_ITEMS = 250_000
"""Messages in a Protobuf record, or items of arrays and maps in an Avro record."""
MAX_CONTEXTS = 1000
"""Contexts in an event."""
MAX_HISTORY_TURNS = 1000
"""Turns of history in an event."""
MAX_TEXT_CHARACTERS = 200_000
"""Characters in a query, an answer or a comment. Contexts may fill the whole event."""
MAX_ID_CHARACTERS = 256  # At 4 bytes each, a key still fits a PostgreSQL index entry.
"""Characters in an id."""
MAX_NAME_CHARACTERS = 128
"""Characters in the name of a service, a stage or a label."""
MAX_LABEL_CHARACTERS = 256
"""Characters in a label's value."""
MAX_MAP_ENTRIES = 64
"""Labels, stages or kinds of token in an event, each counted separately."""
MAX_LATENCY_MS = 86_400_000
"""Milliseconds in a latency, which is 24 hours. It cannot be negative."""
MAX_TOKENS = 10**9
"""Tokens of one kind in `usage`."""
EARLIEST_TIMESTAMP = 946_684_800
"""The earliest timestamp in epoch seconds, which is the start of the year 2000."""
MAX_SECONDS_AHEAD = 86_400  # Covers a local time that was sent without its zone.
"""Seconds by which a timestamp may lie in the future, which is one day."""
END_OF_TIME = 32_503_680_000  # The year 3000. Given as the present, it lets any later time pass.
