"""The manifests on a real API server. It runs only when named: see docs/contributing.md."""

import base64
import secrets
import subprocess

import pytest
import trustme
import yaml

from tests.deploy.manifests import CHART, PRODUCTION, SIDECAR, helm, program
from tests.servers.process import HOST, Server, free_port

# The operators are not here. These stand-ins for their kinds accept any spec.
_CUSTOM_KINDS = [
    ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ("monitoring.coreos.com", "v1", "PrometheusRule"),
    ("keda.sh", "v1alpha1", "ScaledObject"),
]


class Etcd(Server):
    def command(self):
        url = f"http://{self.address}"
        return [
            *(program("etcd"), "--unsafe-no-fsync", f"--listen-client-urls={url}"),
            *(f"--advertise-client-urls={url}", f"--listen-peer-urls=http://{HOST}:{free_port()}"),
        ]

    def is_ready(self):
        return "ready to serve client requests" in self.log()


class ApiServer(Server):
    def __init__(self, directory, etcd):
        super().__init__(directory)
        self._etcd = etcd
        authority, token = trustme.CA(), secrets.token_hex()
        authority.cert_pem.write_to_path(directory / "ca.pem")
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(directory / "pem")
        (directory / "tokens").write_text(f"{token},admin,1,system:masters\n")
        cluster = {"server": f"https://{self.address}", "certificate-authority": "ca.pem"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self._config = directory / "kubeconfig"
        self._config.write_text(yaml.dump(config))

    def command(self):
        return [
            program("kube-apiserver"),
            *(f"--bind-address={HOST}", f"--advertise-address={HOST}"),
            *(f"--secure-port={self.port}", f"--etcd-servers=http://{self._etcd.address}"),
            *("--tls-cert-file=pem", "--tls-private-key-file=pem", "--token-auth-file=tokens"),
            *("--service-account-key-file=pem", "--service-account-signing-key-file=pem"),
            *("--service-account-issuer=test", "--endpoint-reconciler-type=none"),
            "--service-cluster-ip-range=10.0.0.0/24",
        ]

    def is_ready(self):
        return self.kubectl("get", "--raw=/readyz", check=False).returncode == 0

    def kubectl(self, *arguments, given=None, check=True):
        own = (f"--kubeconfig={self._config}", f"--cache-dir={self.directory}/cache")
        command = [program("kubectl"), *own, *arguments]
        done = subprocess.run(command, input=yaml.dump(given), capture_output=True, text=True)
        assert not check or (done.returncode, done.stderr) == (0, ""), done.stderr
        return done

    def get(self, namespace, kind):
        return yaml.safe_load(self.kubectl("-n", namespace, "get", kind, "-oyaml").stdout)["items"]

    def helm(self, namespace, *arguments, values=None):
        done = helm(*arguments, "-n", namespace, "--kubeconfig", self._config, values=values)
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
        return done.stdout

    def create_pod(self, namespace, spec, check=True):
        """Pod Security judges pods, and there is no controller here to make them."""
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "p"}, "spec": spec}
        return self.kubectl("-n", namespace, "create", "-f-", given=pod, check=check)


def definition(group, version, kind):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Etcd(folder / "etcd") as etcd, ApiServer(folder / "api", etcd) as server:
        for kind in _CUSTOM_KINDS:
            server.kubectl("create", "-f-", given=definition(*kind))
        yield server


@pytest.fixture
def namespace(cluster):
    name = f"rag-{secrets.token_hex(3)}"
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    made = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
    cluster.kubectl("create", "-f-", given=made)
    cluster.kubectl("-n", name, "create", "serviceaccount", "default")
    return name


def test_unrestricted_pod_is_refused(cluster, namespace):
    done = cluster.create_pod(namespace, {"containers": [{"name": "a", "image": "a"}]}, check=False)
    assert 'violates PodSecurity "restricted' in done.stderr


@pytest.mark.parametrize("values", [{}, PRODUCTION], ids=["default", "production"])
def test_release_installs_and_its_pods_are_admitted(cluster, namespace, values):
    print(cluster.helm(namespace, "install", "rag-monitor", CHART, values=values))
    deployments = cluster.get(namespace, "deployments")
    assert deployments
    for deployment in deployments:
        cluster.create_pod(namespace, deployment["spec"]["template"]["spec"])


def test_tokens_outlive_an_upgrade_and_the_volume_an_uninstall(cluster, namespace):
    def token():
        path = '-ogo-template={{index .data "api-token"}}'
        found = cluster.kubectl("-n", namespace, "get", "secret", "rag-monitor-tokens", path)
        return base64.b64decode(found.stdout)

    cluster.helm(namespace, "install", "rag-monitor", CHART)
    before = token()
    cluster.helm(namespace, "upgrade", "rag-monitor", CHART, "--set=settings.sample_rate=0.2")
    assert token() == before and len(before) == 40
    cluster.helm(namespace, "uninstall", "rag-monitor")
    (claim,) = cluster.get(namespace, "persistentvolumeclaims")
    assert "deletionTimestamp" not in claim["metadata"]


def test_sidecar_is_admitted(cluster, namespace):
    cluster.kubectl("-n", namespace, "create", "-f-", given=SIDECAR)
    cluster.create_pod(namespace, SIDECAR["spec"]["template"]["spec"])
