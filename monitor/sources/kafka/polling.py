"""Polling for a bounded number of bytes. aiokafka counts only records, and compressed bytes."""

from typing import Any

from monitor.events.bounds.sizes import BATCH_SIZE

FETCH_SIZE = 16 * 2**20  # Of one reply from a broker.

_FETCHED_IN_ALL = 48 * 2**20
_SMALLEST_FETCH = 2**20
_RECORDS_AT_A_TIME = 8  # Their size is known only once they are in memory.
_RECORD = 400  # Bytes, without its key, value and headers.
_HEADER = 150
_UNTIL_READ = 3600.0


def record_size(record: Any) -> int:
    size: int = _RECORD + record.serialized_key_size + record.serialized_value_size
    for name, value in record.headers:
        size += _HEADER + len(name) + len(value or b"")
    return size


class Poller:
    def __init__(self, consumer: Any, max_records: int) -> None:
        self._consumer = consumer
        self._max_records = max_records
        self._fetch_size = consumer._fetcher._fetch_max_bytes
        self._error: Exception | None = None
        # A broker is asked again only once its last reply is read. At aiokafka's 0.1 seconds,
        # which it has no argument for, a slow store makes it hold a reply for each partition.
        consumer._fetcher._prefetch_backoff = _UNTIL_READ

    async def poll(self) -> dict[Any, list[Any]]:
        """As `getmany`, up to about `BATCH_SIZE`. It waits a second for the first record."""
        if (error := self._error) is not None:
            self._error = None
            raise error
        self._share_among_brokers()
        fetched: dict[Any, list[Any]] = {}
        count = size = 0
        while count < self._max_records and size < BATCH_SIZE:
            wanted = min(_RECORDS_AT_A_TIME, self._max_records - count)
            try:
                # With no timeout it never yields, so no rebalance can come between two calls.
                more = await self._consumer.getmany(
                    timeout_ms=0 if fetched else 1000, max_records=wanted
                )
            except Exception as raised:
                if not fetched:
                    raise
                self._error = raised  # The consumer is past these records, so they come first.
                break
            if not more:
                break
            for partition, records in more.items():
                fetched.setdefault(partition, []).extend(records)
                count += len(records)
                size += sum(map(record_size, records))
        return fetched

    def _share_among_brokers(self) -> None:
        brokers = len(self._consumer._client.cluster.brokers()) or 1
        share = max(_FETCHED_IN_ALL // brokers, _SMALLEST_FETCH)
        self._consumer._fetcher._fetch_max_bytes = min(self._fetch_size, share)
