"""What the chart renders, and what it refuses."""

from typing import get_args

import pytest
from pydantic import SecretStr

from monitor import __version__
from monitor.settings import Settings
from tests.deploy import manifests, shipped
from tests.deploy.manifests import CHART, POSTGRESQL, PRODUCTION, helm, of_kind, only, render

SECRET_SETTINGS = [
    name
    for name, field in Settings.model_fields.items()
    if SecretStr in (field.annotation, *get_args(field.annotation))
]
TAILORED = {
    "settings": {"grpc_port": 4317},
    "image": {"digest": "sha256:" + "0" * 64},
    "imagePullSecrets": [{"name": "pull"}],
    "persistence": {"size": "1.5Gi", "storageClass": "fast"},
    "kafkaSecrets": {"user": {"existingSecret": "user", "authentication": "tls"}},
    "networkPolicy": {"enabled": True, "egress": [{"ports": [{"port": 5432}]}]},
    "podDisruptionBudget": {"maxUnavailable": "50%"},
    "podLabels": {"team": "search"},
    "podAnnotations": {"note": "true"},
    "nodeSelector": {"disk": "ssd"},
    "tolerations": [{"operator": "Exists"}],
    "extraEnv": [{"name": "OTEL_SERVICE_NAME", "value": "monitor"}],
    "extraVolumes": [{"name": "calibration", "configMap": {"name": "calibration"}}],
    "extraVolumeMounts": [{"name": "calibration", "mountPath": "/calibration"}],
}
SET_UPS = {"default": {}, "production": PRODUCTION, "tailored": TAILORED}


@pytest.fixture(scope="module", params=SET_UPS)
def objects(request):
    return render(SET_UPS[request.param])


def pods(objects):
    return {name: d["spec"]["template"] for name, d in of_kind(objects, "Deployment").items()}


def selected(objects, labels):
    found = pods(objects).items()
    return {name for name, pod in found if labels.items() <= pod["metadata"]["labels"].items()}


def refusal(values):
    done = helm("template", CHART, values=values)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.parametrize("name", SET_UPS)
def test_chart_passes_strict_lint(name):
    done = helm("lint", "--strict", CHART, values=SET_UPS[name])
    assert done.returncode == 0, done.stdout


def test_manifests_match_the_schemas(objects):
    manifests.validate(objects, "1.33")


def test_manifests_match_the_schemas_of_the_oldest_kubernetes_allowed():
    assert shipped.load(CHART / "Chart.yaml")["kubeVersion"] == ">=1.27.0-0"
    manifests.validate(render(PRODUCTION, version="1.27.0"), "1.27")


def test_chart_is_for_this_version():
    assert shipped.load(CHART / "Chart.yaml")["appVersion"] == __version__


def test_pods_are_restricted(objects):
    for pod in pods(objects).values():
        manifests.assert_restricted(pod["spec"])
        assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_each_deployment_and_its_budget_select_only_its_own_pods(objects):
    for kind in ("Deployment", "PodDisruptionBudget"):
        assert of_kind(objects, kind).keys() == pods(objects).keys()
        for name, found in of_kind(objects, kind).items():
            assert selected(objects, found["spec"]["selector"]["matchLabels"]) == {name}


def test_scorers_get_no_requests_but_every_pod_is_scraped(objects):
    services = of_kind(objects, "Service")
    everyone = pods(objects).keys()
    serving = selected(objects, services["rag-monitor"]["spec"]["selector"])
    assert serving == everyone - {"rag-monitor-score"}
    assert selected(objects, services["rag-monitor-metrics"]["spec"]["selector"]) == everyone


def test_sqlite_has_one_pod_at_a_time_on_a_volume_that_outlives_the_release():
    objects = render()
    deployment, claim = only(objects, "Deployment")["spec"], only(objects, "PersistentVolumeClaim")
    assert (deployment["replicas"], deployment["strategy"]) == (1, {"type": "Recreate"})
    assert claim["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": claim["metadata"]["name"]}}
    assert volume in deployment["template"]["spec"]["volumes"]


def test_pods_restart_for_new_settings_and_not_for_a_new_rendering():
    def annotations(values):
        return pods(render(values))["rag-monitor"]["metadata"]["annotations"]

    assert annotations({}) == annotations({}) != annotations({"settings": {"sample_rate": 0.2}})


def test_autoscaled_deployments_leave_their_replicas_to_keda():
    objects = render(PRODUCTION)
    scaled = [found["spec"] for found in of_kind(objects, "ScaledObject").values()]
    assert {spec["scaleTargetRef"]["name"] for spec in scaled} == pods(objects).keys()
    assert not any("replicas" in d["spec"] for d in of_kind(objects, "Deployment").values())


def test_maps_and_lists_may_be_left_blank():
    def blank(values):
        emptied = {name: None for name, value in values.items() if value in ({}, [])}
        inside = {name: blank(v) for name, v in values.items() if v and isinstance(v, dict)}
        return emptied | inside | ({"enabled": True} if values.get("enabled") is False else {})

    values = blank(shipped.load(CHART / "values.yaml")) | {"resources": None}
    values |= {"ingest": {}, "score": {}, "ingress": {}}
    manifests.validate(render(values), "1.33")


def test_longest_release_name_gives_distinct_names_that_fit():
    objects = render(PRODUCTION, release="r" * 53)
    assert len({(found["kind"], found["metadata"]["name"]) for found in objects}) == len(objects)
    for kind in ("Service", "ScaledObject"):
        assert max(map(len, of_kind(objects, kind))) <= 63


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        ({"replicaCount": 2}, "SQLite allows one replica"),
        ({"score": {"replicaCount": 2}}, "SQLite allows one replica"),
        ({"ingest": {"replicaCount": 2}}, "SQLite allows one replica"),
        ({"score": {"autoscaling": {"enabled": True}}}, "cannot autoscale"),
        (POSTGRESQL | {"replicaCount": 3}, "score.replicaCount"),
        (POSTGRESQL | {"score": {"autoscaling": {"enabled": True}}}, "keda.prometheusUrl"),
        (PRODUCTION | {"serviceMonitor": {"enabled": False}}, "serviceMonitor.enabled"),
        (PRODUCTION | {"settings": {}}, "settings.kafka"),
        ({"score": {"autoscaling": {"minReplicas": 0}}}, "minReplicas"),
        ({"settings": {"port": 80}}, "The chart sets `port`"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"settings": {"tokens": [{"name": "a", "token": "b"}]}}, "Use tokens.named"),
        ({"settings": {"tokens": '[{"name": "a", "token": "b"}]'}}, "Use tokens.named"),
        ({"tokens": {"named": [{"name": "a", "access": "read"}]}}, "secretName"),
        (
            {
                "settings": {"tokens": [{"name": "a", "token_file": "/run/a"}]},
                "secretSettings": {"tokens": {"secretName": "a", "key": "b"}},
            },
            "in one place",
        ),
        ({"replicas": 1}, "replicas"),
        ({"serviceMonitor": {"interval": "5m"}}, "interval"),
        ({"prometheusRule": {"objectives": {"faithfulnes": 0.9}}}, "faithfulnes"),
        ({"prometheusRule": {"enabled": True, "disabledAlerts": ["RagNo"]}}, "RagNo"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_values_that_cannot_work_are_refused_with_advice(values, advice):
    assert advice in refusal(values)


@pytest.mark.parametrize("name", SECRET_SETTINGS)
def test_no_secret_can_reach_the_config_map(name):
    said = refusal({"settings": {name: "hunter2"}})
    assert name in said and "hunter2" not in said


def test_every_other_setting_is_allowed():
    names = Settings.model_fields.keys() - {*SECRET_SETTINGS, "host", "port", "role"}
    settings = Settings().model_dump(mode="json", include=names)
    config = only(render({"settings": settings}), "ConfigMap")["data"]["settings.yaml"]
    assert all(f"{name}:" in config for name, value in settings.items() if value is not None)


def test_a_grpc_port_is_opened_on_the_way_to_the_pods_that_take_events():
    values = {"settings": {"grpc_port": 4317}, "networkPolicy": {"enabled": True}}
    objects = render(POSTGRESQL | values)
    ports = {
        name.rpartition("-")[2]: pod["spec"]["containers"][0]["ports"][1:]
        for name, pod in pods(objects).items()
    }
    assert ports == {"ingest": [{"name": "grpc", "containerPort": 4317}], "score": []}
    served = [port for s in of_kind(objects, "Service").values() for port in s["spec"]["ports"]]
    assert [port["port"] for port in served if port["targetPort"] == "grpc"] == [4317]
    [rule] = only(objects, "NetworkPolicy")["spec"]["ingress"]
    assert {"protocol": "TCP", "port": 4317} in rule["ports"]
