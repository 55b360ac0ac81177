"""Memory and ingest speed as the store grows to a million events.

python -m benchmarks.service.growth [--events N]
"""

import argparse
from bisect import bisect_left, bisect_right

from benchmarks.service.ingest import ingest_service, progress
from benchmarks.service.load import Events, produce, scratch_broker


def points_around(points, least, most):
    """The points between these counts of events, and one on each side: a batch may be longer."""
    counts = [point[0] for point in points]
    first = max(bisect_right(counts, least) - 1, 0)
    return points[first : bisect_left(counts, max(most, counts[first] + 1)) + 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_050_000)
    count = parser.parse_args().events

    with scratch_broker() as (broker, folder):
        topic = broker.create_topic(partitions=4)
        produce(broker, topic, Events().encoded(count), compression="lz4")
        with ingest_service(broker, topic, folder, feedback_window=0) as service:
            points = [
                (
                    stored,
                    moment,
                    scrape.total("process_cpu_seconds_total"),
                    scrape.total("process_resident_memory_bytes"),
                )
                for stored, moment, scrape in progress(service, count)
            ]
        size = sum(path.stat().st_size for path in service.directory.glob("monitor.db"))

    print("| Events stored | Events a second | CPU µs an event | Resident memory, MB |")
    print("|---|---|---|---|")
    unit, rows = count / 21, []
    for middle in (2, 10, 20):
        span = points_around(points, (middle - 1) * unit, (middle + 1) * unit)
        events, seconds, cpu, _ = (
            end - start for start, end in zip(span[0], span[-1], strict=True)
        )
        rows.append((events / seconds, max(point[3] for point in span) / 1e6))
        print(
            f"| {middle * unit:,.0f} | {rows[-1][0]:,.0f} | {cpu / events * 1e6:.0f} "
            f"| {rows[-1][1]:.0f} |"
        )
    speed, memory = (last / first for first, last in zip(rows[0], rows[-1], strict=True))
    print(f"\nWith ten times the rows: {speed:.2f} times the speed, {memory:.2f} times the memory.")
    print(f"The store takes {size / count:,.0f} bytes an event.")


if __name__ == "__main__":
    main()
