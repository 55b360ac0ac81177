"""Fixed limits on one event, set well above what real applications send."""

MAX_NESTING = 64
# A value of two bytes can take two hundred once it is parsed.
MAX_VALUES = 500_000  # In JSON.
MAX_ITEMS = 250_000  # Messages in Protobuf, and items of arrays and maps in Avro.
MAX_CONTEXTS = 1000
MAX_HISTORY_TURNS = 1000
MAX_TEXT_CHARACTERS = 200_000  # A query, an answer or a comment. Contexts may fill the event.
MAX_ID_CHARACTERS = 256  # At 4 bytes each, a key still fits a PostgreSQL index entry.
MAX_NAME_CHARACTERS = 128  # A service, a stage, or the name of a label.
MAX_LABEL_CHARACTERS = 256
MAX_MAP_ENTRIES = 64  # Labels, stages, or kinds of token.
MAX_LATENCY_MS = 86_400_000
MAX_TOKENS = 10**9
EARLIEST_TIMESTAMP = 946_684_800  # 2000-01-01
MAX_SECONDS_AHEAD = 86_400  # Covers a local time that was sent without its zone.
END_OF_TIME = 32_503_680_000  # The year 3000. Given as the present, it lets any later time pass.
