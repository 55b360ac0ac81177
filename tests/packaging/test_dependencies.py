"""pyproject.toml against what the code imports, and against the versions that were tried."""

import ast
import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from monitor.errors import UserError
from monitor.settings import Settings
from monitor.store.database import Database
from monitor.wiring import check_settings
from tests.support.service import ROOT


def _for_this_python(texts):
    return [r for r in map(Requirement, texts) if r.marker is None or r.marker.evaluate()]


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIRED = _for_this_python(PROJECT["dependencies"])
EXTRAS = {
    name: [Requirement(text) for text in texts]
    for name, texts in PROJECT["optional-dependencies"].items()
}
FOR_USERS = REQUIRED + [r for name, extra in EXTRAS.items() if name != "dev" for r in extra]
OURS = {"monitor", "tests", "benchmarks", "examples", "grafana", "scripts", "training"}
# These run in environments of their own, with the frameworks that they record.
RUN_ELSEWHERE = ("tests/files/exports/record.py", "scripts/recorder/apps")


@cache
def imports_of(folder, leaving_out=None):
    """The third-party modules that it imports. For `from a import b`, `a.b`."""
    found = set()
    for path in (ROOT / folder).rglob("*.py"):
        if any(path.is_relative_to(ROOT / name) for name in [*RUN_ELSEWHERE, leaving_out] if name):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return {name for name in found if name.split(".")[0] not in OURS | sys.stdlib_module_names}


@cache
def modules_of(name):
    """Going by files, since several distributions share `google` and `opentelemetry`."""
    record = distribution(name).read_text("RECORD")
    paths = re.findall(r"^([\w/]+?)(?:/__init__)?(?:\.[\w-]+)?\.(?:py|so),", record, re.MULTILINE)
    return {path.replace("/", ".") for path in paths}


def provides(requirement, imported):
    parts = imported.split(".")
    modules = modules_of(requirement.name)
    return any(".".join(parts[:length]) in modules for length in range(1, len(parts) + 1))


def undeclared(folder, requirements):
    return {name for name in imports_of(folder) if not any(provides(r, name) for r in requirements)}


def test_package_imports_only_what_it_declares():
    assert undeclared("monitor", FOR_USERS) == set()


@pytest.mark.parametrize("folder", sorted(OURS - {"monitor"}))
def test_development_code_imports_only_what_is_declared(folder):
    assert undeclared(folder, REQUIRED + EXTRAS["dev"]) == set()


def test_every_dependency_is_imported():
    unused = [r.name for r in REQUIRED if not any(provides(r, i) for i in imports_of("monitor"))]
    # aiohttp loads the first, and the second is loaded by its entry point.
    assert set(unused) <= {"backports.zstd", "opentelemetry-exporter-otlp-proto-http"}


def test_no_lower_bound_admits_a_minor_version_that_was_never_tried():
    lines = Path(__file__).with_name("oldest-tried.txt").read_text().splitlines()
    recorded = dict(line.split("==") for line in lines if not line.startswith("#"))
    untried = []
    for requirement in FOR_USERS:
        [bound] = [Version(s.version) for s in requirement.specifier if s.operator == ">="]
        installed = version(requirement.name)
        oldest = min(Version(installed), Version(recorded.get(requirement.name, installed)))
        if (bound.major, bound.minor) < (oldest.major, oldest.minor):
            untried.append(f"{requirement}: the oldest tried is {oldest}")
    assert untried == []


def test_missing_postgres_extra_names_itself(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(UserError, match="`postgres` extra"):
        Database("postgresql:///none")


@pytest.mark.parametrize(
    ("module", "extra", "settings"),
    [
        ("grpc", "grpc", {"grpc_port": 4317}),
        ("fastavro", "schema-registry", {"kafka": "a:1", "schema_registry_url": "http://a"}),
    ],
)
def test_a_setting_names_its_missing_extra(monkeypatch, module, extra, settings):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=rf"`{extra}` extra: pip install '\.\[{extra}\]'"):
        check_settings(Settings(**settings))
    check_settings(Settings(**settings, role="score"))
    assert extra in EXTRAS


def test_the_service_and_doctor_load_without_any_extra():
    hiding = "import sys; sys.modules.update(grpc=None, fastavro=None, psycopg=None)"
    program = f"{hiding}; import monitor.service, monitor.doctor.checkup"
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
