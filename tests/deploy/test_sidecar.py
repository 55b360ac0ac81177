from monitor.demo.traffic import HEALTHY, Traffic
from tests.deploy import manifests, shipped
from tests.deploy.manifests import SIDECAR
from tests.deploy.pods import Pod
from tests.servers.process import wait_for

POD = SIDECAR["spec"]["template"]
(CONTAINER,) = POD["spec"]["initContainers"]


def test_manifest_is_a_valid_and_restricted_native_sidecar():
    manifests.validate([SIDECAR], "1.29")
    manifests.assert_restricted(POD["spec"])
    assert CONTAINER["restartPolicy"] == "Always"


def test_no_probe_or_hook_can_hold_back_the_application():
    assert not {"startupProbe", "readinessProbe", "livenessProbe", "lifecycle"} & CONTAINER.keys()


def test_pod_monitor_finds_the_sidecar():
    spec = shipped.load(shipped.ROOT / "deploy/kubernetes/sidecar-podmonitor.yaml")["spec"]
    assert spec["selector"]["matchLabels"].items() <= POD["metadata"]["labels"].items()
    assert spec["podMetricsEndpoints"][0]["port"] == CONTAINER["ports"][0]["name"]


def test_container_outlives_missing_secrets_then_serves_and_stops_in_order(tmp_path, postgres_url):
    pod = Pod(tmp_path, [SIDECAR], "rag-app")
    pod.launch()
    container = pod.process
    try:
        wait_for(lambda: "Cannot read the file" in pod.log(), "the monitor to give up")
        secrets = {"rag-monitor-db-app": {"uri": postgres_url}}
        pod.mount_volumes(**secrets, **{"rag-monitor-tokens": {"ingest-token": "t"}})
        pod.start()
        events = Traffic().events(HEALTHY, 3)
        assert pod.fetch("/v1/events", events, {"Authorization": "Bearer t"})[0] == 202
    finally:
        pod.stop()
    assert container.returncode == 0 and "Stopping." in pod.log()
    assert not pod.answers("/healthz")
    assert not list(tmp_path.rglob("*.db"))
