"""Running a manifest's container as a process, with its command, variables and volumes."""

import base64
import math
import os
import shlex
import sys

from monitor.settings import load_settings
from tests.deploy.manifests import of_kind
from tests.servers.process import HOST
from tests.support.service import COMMAND, ServiceProcess, environment

# What the image sets.
IMAGE_VARIABLES = {"RAG_MONITOR_HOST": "0.0.0.0", "RAG_MONITOR_STORE": "/data/rag-monitor.db"}


class Pod(ServiceProcess):
    """The monitor in a Deployment. `directory` stands in for /, and loopback for its address.

    `secrets` maps the name of each Secret that exists beforehand to its keys and values.
    """

    def __init__(self, directory, objects, name, secrets=None, scripted=True):
        super().__init__(directory)
        self._secrets = dict(secrets or {})
        for secret, found in of_kind(objects, "Secret").items():
            data = found["data"].items()
            self._secrets[secret] = {key: base64.b64decode(value).decode() for key, value in data}
        self._config_maps = of_kind(objects, "ConfigMap")
        self._spec = of_kind(objects, "Deployment")[name]["spec"]["template"]["spec"]
        self.container = self._spec.get("initContainers", self._spec["containers"])[0]
        self.mount_volumes()
        variables = IMAGE_VARIABLES | {v["name"]: self._value(v) for v in self.container["env"]}
        self.variables = {name: self._rooted(value) for name, value in variables.items()}
        self._arguments = [self._rooted(argument) for argument in self.container["args"]]
        self._install([sys.executable, "-m", "tests.support.scripted"] if scripted else COMMAND)

    def mount_volumes(self, **new_secrets):
        self._secrets |= new_secrets
        volumes = {volume["name"]: volume for volume in self._spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            folder = self.directory / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in self._files(volumes[mount["name"]]).items():
                (folder / name).write_text(self._rooted(text))

    def loaded_settings(self):
        config = self._arguments[self._arguments.index("--config") + 1]
        return load_settings(environ=self.variables | {"RAG_MONITOR_CONFIG": config})

    def bearer(self, kind):
        return {"Authorization": f"Bearer {self.variables[f'RAG_MONITOR_{kind.upper()}_TOKEN']}"}

    def command(self):
        entrypoint = self.container.get("command", ["rag-monitor"])
        return [*entrypoint, *self._arguments, "--host", HOST, "--port", str(self.port)]

    def process_options(self):
        path = f"{self.directory}{os.pathsep}{os.environ['PATH']}"
        return {"env": environment(PATH=path, **self.variables)}

    def _install(self, command):
        program = self.directory / "rag-monitor"
        program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        program.chmod(0o755)

    def _rooted(self, text):
        for folder in ("/etc/rag-monitor/", "/data/"):
            text = text.replace(folder, f"{self.directory}{folder}")
        return text

    def _value(self, variable):
        match variable:
            case {"value": value}:
                return value
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                return self._secrets[name][key]
            case {"valueFrom": {"resourceFieldRef": {"resource": "requests.cpu"}}}:
                return str(math.ceil(self.container["resources"]["requests"]["cpu"]))
        raise NotImplementedError(variable)

    def _files(self, volume):
        if "configMap" in volume:
            return self._config_maps[volume["configMap"]["name"]]["data"]
        files = {}
        for source in volume.get("projected", {}).get("sources", [volume]):
            if secret := source.get("secret"):
                name = secret.get("secretName") or secret["name"]
                if name in self._secrets or not secret.get("optional"):
                    files |= {i["path"]: self._secrets[name][i["key"]] for i in secret["items"]}
        return files
