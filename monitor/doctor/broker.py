"""Checking the brokers, the topics and the group."""

import asyncio
import difflib
import math
from typing import Any

from aiokafka.errors import KafkaError

from monitor.doctor.records import RecordCheck
from monitor.doctor.report import Checklist
from monitor.errors import UserError
from monitor.events.rejects import Reject
from monitor.phrasing import counted
from monitor.settings import Settings
from monitor.sources.kafka.clients import sasl_mechanism, security_protocol
from monitor.sources.kafka.failures import check_brokers, explain_failure
from monitor.sources.kafka.peek import OffsetRange, TopicReader, committed_offsets, peek
from monitor.sources.kafka.registry.client import RegistryUnavailableError
from monitor.sources.kafka.registry.conversion import create_converter

_SECONDS_A_TOPIC = 45.0


async def check_kafka(report: Checklist, settings: Settings, records: int, show: int) -> None:
    security = " ".join(filter(None, [security_protocol(settings), sasl_mechanism(settings)]))
    subject = f"{settings.kafka} ({security})"
    if cause := await check_brokers(settings):
        finding, _, fix = cause.partition(". ")
        report.fail(f"{subject}: {finding.rstrip('.')}.", fix)
        return
    samples = {}
    try:
        async with asyncio.timeout(_SECONDS_A_TOPIC * (len(settings.input_topics) or 1)):
            async with peek(settings) as cluster:
                report.ok(f"{subject} lets us in; it has {counted(cluster.brokers, 'broker')}.")
                for name in ("dead_letter_topic", "scores_topic"):
                    if (topic := getattr(settings, name)) and _exists(report, cluster, topic, name):
                        report.ok(f"`{name}` {topic} exists.")
                committed = await _committed(report, settings)
                for topic in settings.input_topics:
                    setting = "trace_topic" if topic in settings.trace_topic else "topic"
                    if _exists(report, cluster, topic, setting):
                        offsets = await cluster.offsets(topic)
                        _describe(report, settings, topic, offsets, committed)
                        samples[topic] = await cluster.latest(offsets, records)
    except (KafkaError, OSError) as error:
        report.fail(f"{subject}: {await explain_failure(settings, error)}")
    for topic, sample in samples.items():
        report.section(f"The latest records of {topic}")
        await _check_records(report, settings, sample, topic in settings.trace_topic, show)


async def _check_records(
    report: Checklist, settings: Settings, sample: list[Any], holds_traces: bool, show: int
) -> None:
    unread: list[Reject] = []
    try:
        if not holds_traces and (converter := create_converter(settings, settings.max_event_size)):
            sample, unread = await converter.to_json(sample, math.inf)  # No schema is waited for.
    except (RegistryUnavailableError, UserError) as error:
        report.fail(f"Cannot use the schema registry at {settings.schema_registry_url}: {error}")
        return
    RecordCheck(report, settings, show).check(sample, holds_traces, unread)


def _exists(report: Checklist, cluster: TopicReader, topic: str, setting: str) -> bool:
    if topic in cluster.topics:
        return True
    close = difflib.get_close_matches(topic, cluster.topics, n=1)
    guess = f"Did you mean {close[0]}? " if close else ""
    report.fail(
        f"There is no topic {topic} that we may see.",
        f"{guess}Create it, grant Describe on it, or change `{setting}`.",
    )
    return False


async def _committed(report: Checklist, settings: Settings) -> dict[Any, int] | None:
    try:
        return await committed_offsets(settings)
    except KafkaError as error:
        report.fail(f"Cannot read the group's offsets: {await explain_failure(settings, error)}")
        return None


def _describe(
    report: Checklist,
    settings: Settings,
    topic: str,
    offsets: OffsetRange,
    committed: dict[Any, int] | None,
) -> None:
    held = counted(offsets.offsets_after({}), "record")
    finding = f"{topic} has about {held} in {counted(len(offsets.ends), 'partition')}."
    if committed is None:
        report.ok(finding)
    elif committed.keys().isdisjoint(offsets.ends):
        start = f"will start at the {settings.start_from} record"
        report.ok(f"{finding} The group {settings.group} has not read it, and {start}.")
    else:
        report.ok(
            f"{finding} The group {settings.group} is {offsets.offsets_after(committed):,} behind."
        )
        if any(committed.get(key, start) < start for key, start in offsets.starts.items()):
            report.warn(
                "The broker has deleted records that the group had not read.",
                "Keep the service running, or raise the topic's retention.ms.",
            )
        if any(committed.get(key, end) > end for key, end in offsets.ends.items()):
            report.warn(
                "The group's offset is past the end of the topic.",
                "If the broker has lost records, `serve` reads again from the oldest.",
            )
