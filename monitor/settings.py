"""All settings in one flat namespace, read from flags, then variables, then a YAML file."""

import difflib
import json
import os
import re
import textwrap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args, get_origin

import yaml
from pydantic import ConfigDict, SecretStr, ValidationError

from monitor.errors import UserError
from monitor.overrides import BY_SERVICE, setting_name
from monitor.pipeline.objectives import ObjectiveSettings
from monitor.scoring.settings import ScoringSettings
from monitor.sinks.settings import SinkSettings
from monitor.sources.kafka.settings import KafkaSettings
from monitor.web.settings import WebSettings

PREFIX = "RAG_MONITOR_"
_CONFIG_VARIABLE = PREFIX + "CONFIG"

# Kubernetes gives every pod such variables for a Service whose name starts with rag-monitor.
_SERVICE_LINK = re.compile(r"(.+_)?(SERVICE_HOST|SERVICE_PORT(_.+)?|PORT_\d+_(TCP|UDP)(_.+)?)")
# What YAML takes for the name of an alias or a tag may be a secret.
_NAMED_NODE = re.compile(r"\b(alias|tag|handle) ['\"].*")


class Settings(ObjectiveSettings, WebSettings, KafkaSettings, SinkSettings, ScoringSettings):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )

    @property
    def recurring_sentence_pages(self) -> bool:
        """Only a person can tell a footer from a false claim, and high stakes cannot wait."""
        if "drift_page_signals" in self.model_fields_set:
            return super().recurring_sentence_pages
        return self.tier == "high-stakes"


def load_settings(
    config: Path | None = None, environ: Mapping[str, str] | None = None, **flags: Any
) -> Settings:
    """Merge the three sources. A flag that is None was not given."""
    environ = os.environ if environ is None else environ
    if config is None and environ.get(_CONFIG_VARIABLE):
        config = Path(environ[_CONFIG_VARIABLE])

    given = {
        name: (value, "--" + name.replace("_", "-"))
        for name, value in flags.items()
        if value is not None
    }
    found: dict[str, tuple[Any, str]] = {}
    for source in (_from_file(config) if config else {}, _from_variables(environ), given):
        # In this order `store_file` comes after `store`, which an image may have set, and wins.
        found.update(_resolve(name, *source[name]) for name in sorted(source))
    try:
        return Settings.model_validate({name: value for name, (value, _) in found.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            raise UserError(f"Bad settings: {cause}") from None
        name, *inside = (str(part) for part in problem["loc"])
        origin = found[name][1] if name in found else name
        place = f" at {'.'.join(inside)}" if inside else ""
        raise UserError(f"Bad value for {origin}{place}: {cause}") from None


def _from_file(path: Path) -> dict[str, tuple[Any, str]]:
    try:
        # Given bytes, PyYAML follows a byte-order mark to UTF-8 or UTF-16.
        document = _read_yaml(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the settings file {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = _NAMED_NODE.sub(
            r"\1. Put a value that starts with * or ! in quotes.", str(error.problem)
        )
        raise UserError(f"{path}, line {line}, is not valid YAML: {problem}") from None
    except yaml.YAMLError:
        raise UserError(f"{path} is not text that YAML allows. Save it as UTF-8.") from None
    if document is None:
        return {}
    if not isinstance(document, dict):
        raise UserError(f"{path} must hold lines of `name: value`, such as `sample_rate: 0.1`.")
    return {
        setting_name(key): (value, f"`{key}` in {path}")
        for key, value in document.items()
        if value is not None
    }


def _read_yaml(text: bytes) -> Any:
    loader = yaml.SafeLoader(text)
    root = loader.get_single_node()
    keepers = {"services": _keep_names_as_written, "tokens": _keep_tokens_as_written}
    seen = set()
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        if keep_as_written := keepers.get(name := setting_name(key.value)):
            if name in seen:  # As when each team adds its own. YAML would drop the first.
                problem = f"`{name}` is given twice. Put all its entries under one."
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
            keep_as_written(value)
    return root and loader.construct_document(root)


def _parse_tokens(text: str, origin: str) -> Any:
    """Read JSON, or YAML as in a file. A Secret may hold either."""
    with suppress(ValueError):
        return json.loads(text)
    try:
        return _read_yaml(f"tokens:\n{textwrap.indent(text, ' ')}".encode())["tokens"]
    except (yaml.YAMLError, UnicodeError):
        raise UserError(
            f"Bad value for {origin}: write a list in JSON or YAML, with each field once an entry."
        ) from None


def _keep_names_as_written(services: yaml.Node) -> None:
    """YAML would read the names `007`, `1.10` and `no` as 7, 1.1 and false, and drop a repeat."""
    seen = set()
    for key, _ in services.value if isinstance(services, yaml.MappingNode) else ():
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in seen:
                problem = f"the service `{key.value}` is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
            key.tag = "tag:yaml.org,2002:str"


def _keep_tokens_as_written(tokens: yaml.Node) -> None:
    """As for names. Here a repeat is an entry that lacks its dash, and would replace another."""
    for entry in tokens.value if isinstance(tokens, yaml.SequenceNode) else ():
        seen = set()
        for key, value in entry.value if isinstance(entry, yaml.MappingNode) else ():
            if (name := setting_name(key.value)) in seen:
                problem = "an entry of `tokens` has a field twice. Start each entry with a dash."
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
            for node in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if node.tag.endswith((":int", ":float", ":bool", ":timestamp")):
                    node.tag = "tag:yaml.org,2002:str"


def _from_variables(environ: Mapping[str, str]) -> dict[str, tuple[Any, str]]:
    found = {}
    for variable, value in environ.items():
        if not variable.startswith(PREFIX) or variable == _CONFIG_VARIABLE or not value:
            continue
        name = variable.removeprefix(PREFIX)
        if not (_SERVICE_LINK.fullmatch(name) or value.startswith(("tcp://", "udp://"))):
            found[name.lower()] = (value, variable)
    return found


def _resolve(name: str, value: Any, origin: str) -> tuple[str, tuple[Any, str]]:
    """Find the setting that a name stands for, and read its value from text where it needs to."""
    fields = Settings.model_fields
    stem = name.removesuffix("_file")
    if name not in fields and stem in fields and _allows(stem, SecretStr):
        try:
            return stem, (Path(value).read_text(encoding="utf-8-sig").strip(), origin)
        except (OSError, TypeError, UnicodeError) as error:
            raise UserError(f"Cannot read the file that {origin} names: {error}") from None
    if name not in fields:
        close = difflib.get_close_matches(name, fields, n=1)
        advice = f"Did you mean `{close[0]}`?" if close else "docs/settings.md lists them all."
        raise UserError(f"Unknown setting {origin}. {advice}")
    if isinstance(value, str) and name == "tokens":
        value = _parse_tokens(value, origin)
    elif isinstance(value, str) and _allows(name, list, tuple, dict):
        value = _parse_collection(value, origin, is_map=_allows(name, dict))
    if name == "services" and isinstance(value, dict):
        value = {key: _resolve_block(one, f"`{key}` of {origin}") for key, one in value.items()}
    return name, (value, origin)


def _resolve_block(block: Any, origin: str) -> Any:
    """Read the short forms in a service's block. `ByServiceSettings` checks the rest."""
    if not isinstance(block, dict):
        return block
    resolved = dict(block)
    for key, value in block.items():
        if (name := setting_name(key)) in BY_SERVICE and name in Settings.model_fields:
            _, (resolved[key], _) = _resolve(name, value, f"`{key}` under {origin}")
    return resolved


def _allows(name: str, *types: type) -> bool:
    annotation = Settings.model_fields[name].annotation
    options = [annotation] if get_origin(annotation) in (list, tuple, dict) else []
    return any(
        (get_origin(option) or option) in types
        for option in options or get_args(annotation) or [annotation]
    )


def _parse_collection(text: str, origin: str, is_map: bool) -> Any:
    """Read JSON, or the short forms `a,b` and `a=1,b=2`."""
    if text.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(text)  # First, since YAML refuses JSON that is indented by tabs.
        try:
            return yaml.safe_load(text)
        except yaml.YAMLError:
            raise UserError(f"Bad value for {origin}: it starts like JSON but is not.") from None
    items = [item.strip() for item in text.split(",") if item.strip()]
    if not is_map:
        return items
    if not all("=" in item for item in items):
        raise UserError(f"Bad value for {origin}: write it as `name=value,name=value` or as JSON.")
    pairs = (item.split("=", 1) for item in items)
    return {key.strip(): value.strip() for key, value in pairs}
