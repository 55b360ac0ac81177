"""Rendering the chart, and checking manifests against Kubernetes' schemas."""

import shutil
import subprocess

import kubernetes_validate
import yaml

from tests.deploy.shipped import ROOT, load
from tests.servers.process import unavailable

CHART = ROOT / "helm/rag-monitor"
PRODUCTION = load(ROOT / "helm/examples/production.yaml")
POSTGRESQL = {"postgresql": {"existingSecret": "db"}}
SIDECAR = load(ROOT / "deploy/kubernetes/sidecar.yaml")

_OPERATORS = ("monitoring.coreos.com/", "keda.sh/")


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed: see docs/contributing.md")


def helm(*arguments, values=None):
    given = [] if values is None else ["--values", "-"]
    command = [program("helm"), *arguments, *given]
    return subprocess.run(command, input=yaml.safe_dump(values), capture_output=True, text=True)


def render(values=None, release="rag-monitor", chart=CHART, version="1.33.0", namespace="rag"):
    where = ("--namespace", namespace, "--kube-version", version)
    done = helm("template", release, chart, *where, values=values)
    assert done.returncode == 0, done.stderr
    return [found for found in yaml.load_all(done.stdout, yaml.CSafeLoader) if found]


def of_kind(objects, kind):
    return {found["metadata"]["name"]: found for found in objects if found["kind"] == kind}


def only(objects, kind):
    (found,) = of_kind(objects, kind).values()
    return found


def built_in(objects):
    """Without the kinds that an operator has to define."""
    return [found for found in objects if not found["apiVersion"].startswith(_OPERATORS)]


def validate(objects, version):
    for found in built_in(objects):
        kubernetes_validate.validate(found, version, strict=True)


def assert_restricted(pod):
    assert pod["securityContext"]["runAsNonRoot"]
    assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    for container in [*pod.get("initContainers", []), *pod["containers"]]:
        assert container["securityContext"]["allowPrivilegeEscalation"] is False
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    allowed = {"name", "configMap", "secret", "projected", "emptyDir", "persistentVolumeClaim"}
    assert all(volume.keys() <= allowed for volume in pod["volumes"])
