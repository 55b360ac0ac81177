"""Gives each claim a verdict: alignment first, then NLI for the claims that it cannot settle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.errors import UserError
from monitor.scoring.alignment import Features, alignment_features
from monitor.scoring.calibration import Calibration, sigmoid
from monitor.scoring.evidence import Match, Matcher
from monitor.scoring.models.transformer import Output, Transformer
from monitor.scoring.passages import Passages
from monitor.scoring.results import Claim, Verdict
from monitor.scoring.text.claims import Statement
from monitor.scoring.text.terms import read
from monitor.scoring.toolkit import Toolkit

_CONFLICTS = (
    *("negation_flipped", "opposite_used", "roles_swapped", "entity_substituted"),
    *("number_displaced", "flag_wrong", "value_wrong", "contradiction"),
)


@dataclass(slots=True)
class Finding:
    """A claim with its evidence and features."""

    match: Match
    features: Features
    head: str = "alignment"  # The part of the calibration that judges these features.
    probability: float = 0.0  # That the contexts do not support it.

    def to_claim(self, threshold: float) -> Claim:
        statement, evidence = self.match.statement, self.match.evidence()
        if self.probability < threshold:
            verdict = Verdict.SUPPORTED
        elif any(self.features.get(name, 0) > 0.5 for name in _CONFLICTS):
            verdict = Verdict.CONTRADICTED
        else:
            verdict = Verdict.UNVERIFIABLE
            evidence = evidence if self.features["outside_evidence"] < 0.8 else ()
        return Claim(statement.text, statement.start, statement.end, verdict, evidence)


class Checker:
    def __init__(self, toolkit: Toolkit, calibration: Calibration) -> None:
        self._toolkit = toolkit
        self._calibration = calibration

    def align(
        self, statements: Sequence[Statement], passages: Passages, question: str = ""
    ) -> list[Finding]:
        """The cheap step, for one answer. The passages must hold at least one fact."""
        asked = frozenset(term.key for term in read(question).terms)
        matcher = Matcher(passages, self._toolkit.words, asked)
        matches = map(matcher.match, statements)
        return [Finding(match, alignment_features(match, asked)) for match in matches]

    def decide(self, findings: Sequence[Finding]) -> None:
        """Sets the probabilities. Give it the claims of many answers at once."""
        self._judge(findings)
        if not self._toolkit.has("nli"):
            return
        model = self._toolkit.model("nli")
        pairs = [(found.match.premise(), f"{found.match.statement.plain}.") for found in findings]
        for found, output in zip(findings, model.run(pairs), strict=True):
            found.features |= _nli_features(model, output)
            found.head = "nli"
        self._judge(findings)

    def _judge(self, findings: Sequence[Finding]) -> None:
        for name in {found.head for found in findings}:
            group = [found for found in findings if found.head == name]
            logits = self._calibration.heads[name].logits([found.features for found in group])
            for found, probability in zip(group, sigmoid(logits).tolist(), strict=True):
                found.probability = probability


def entailment_index(model: Transformer) -> int:
    for index, label in enumerate(model.labels):
        if label.startswith(("entail", "support")):
            return index
    raise UserError(
        f"{model.name} is not an NLI model: none of its labels ({', '.join(model.labels[:5])}) "
        "is `entailment`. Set `nli_model` to one that is, or name the labels in its config.json."
    )


def _nli_features(model: Transformer, output: Output) -> Features:
    shares = np.exp(output.values - output.values.max())
    shares /= shares.sum()
    entailed = float(np.clip(shares[entailment_index(model)], 1e-3, 1 - 1e-3))
    against = [i for i, label in enumerate(model.labels) if label.startswith(("contra", "refut"))]
    return {
        "doubt": float(np.log((1 - entailed) / entailed)) / 4,
        "not_entailed": 1 - entailed,
        "contradiction": float(shares[against].sum()),
    }
