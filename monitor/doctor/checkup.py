"""All the checks, in the order of an event's way. One that fails does not stop the rest."""

import asyncio
import time

from monitor.doctor.broker import check_kafka
from monitor.doctor.own_signals import check_scorers
from monitor.doctor.report import Checklist
from monitor.doctor.services import check_blocks
from monitor.doctor.store import check_store
from monitor.doctor.tokens import check_tokens
from monitor.errors import UserError
from monitor.events.schema import Content, Context
from monitor.phrasing import listed
from monitor.scoring.by_service import ServiceScorers, distinct_scorers
from monitor.scoring.loading import load_scorer
from monitor.scoring.results import Outcome
from monitor.settings import Settings
from monitor.wiring import check_settings

_QUESTION = "How long is the warranty?"
_CONTEXTS = (Context("Every kettle has a warranty of 24 months."),)
_TRIAL = (
    Content(_QUESTION, "Every kettle has a warranty of 24 months.", _CONTEXTS),
    Content(_QUESTION, "Toasters from Lisbon are repaired free for 90 years.", _CONTEXTS),
)


def run_checks(settings: Settings, records: int, show: int, with_models: bool) -> bool:
    """Run and print every check, and return whether nothing failed."""
    report = Checklist()
    report.section("Settings")
    _check_settings(report, settings)
    report.section("Store")
    check_store(report, settings, records)
    report.section("Kafka")
    if settings.kafka:
        asyncio.run(check_kafka(report, settings, records, show))
    else:
        report.skip("No broker is set, so events come by HTTP or OTLP. --kafka names one.")
    report.section("Models")
    if not with_models:
        report.skip("--no-models was given.")
    elif settings.role == "ingest":
        report.skip("The ingest role loads none.")
    else:
        scorers = ServiceScorers(settings, load_scorer)
        for services in distinct_scorers(settings):
            _check_models(report, settings, scorers, services)
        check_scorers(report, settings, _TRIAL[0])
    return report.conclude()


def _check_settings(report: Checklist, settings: Settings) -> None:
    # Names only, since a value may be a secret or hold one.
    given = ", ".join(sorted(settings.model_fields_set)) or "nothing"
    try:
        check_settings(settings)
        report.ok(f"Role {settings.role}, scoring {settings.sample_rate * 100:g}%. Set: {given}.")
    except UserError as error:
        report.fail(str(error))
    check_blocks(report, settings)
    check_tokens(report, settings)
    if settings.sample_rate == 0 and not settings.min_per_hour:
        whose = " of the other services" if settings.services else ""
        report.warn(
            f"No answer{whose} will be sampled, so drift cannot be seen.", "Raise `sample_rate`."
        )
    if settings.kafka_security_protocol == "SASL_PLAINTEXT":
        report.warn("Kafka's login and users' text go unencrypted.", "Use a SASL_SSL listener.")
    if settings.role != "all" and not settings.store.get_secret_value().startswith("postgres"):
        report.warn(
            f"The {settings.role} role needs a store that the other role shares.",
            "Give --store a postgresql:// URL, unless both run on this machine.",
        )


def _check_models(
    report: Checklist, settings: Settings, scorers: ServiceScorers, services: list[str | None]
) -> None:
    """Try the scorer that these services have."""
    profile = settings.for_service(services[0]).profile
    whose = f" for {listed(filter(None, services))}" if services[0] else ""
    report.detail(f"Loading the {profile} profile{whose}. The first time, it downloads models.")
    try:
        scorer = scorers.of(services[0])
    except UserError as error:
        report.fail(str(error))
        return
    started = time.monotonic()
    faithful, made_up = scores = scorer.score(_TRIAL)
    seconds = time.monotonic() - started
    if errors := [score.error for score in scores if score.outcome == Outcome.ERROR]:
        report.fail(f"The scorer loads, but cannot score: {errors[0]}")
    elif (faithful.hallucinated, made_up.hallucinated) != (False, True):
        report.warn(
            "The scorer did not tell a copied answer from a made-up one.",
            "Check any model or calibration file that you have set.",
        )
    else:
        report.ok(
            f"{scorer.fingerprint} told a faithful answer from a made-up one in {seconds:.2f} s."
        )
