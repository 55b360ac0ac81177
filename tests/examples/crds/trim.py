"""Write the parts of some CRDs' schemas that the canary examples reach, as schemas.json here.

Run `python tests/examples/crds/trim.py CRD_FILE...` after an example gains a field. The files are
manifests/crds/{analysis-template,rollout}-crd.yaml of Argo Rollouts 1.11.0 (the Argo Authors), and
artifacts/flagger/crd.yaml of Flagger 1.36.1 (the Flux authors). Both are under Apache-2.0.
"""

import json
import sys
from pathlib import Path

import yaml

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[2] / "examples/canary"


def trim(schema, values):
    """The schema without descriptions, and without the fields that none of the values has."""
    kept = {name: part for name, part in schema.items() if name != "description"}
    if "items" in schema:
        kept["items"] = trim(schema["items"], [item for value in values for item in value])
    if "properties" in schema:
        kept["properties"] = {
            name: trim(part, found)
            for name, part in schema["properties"].items()
            if (found := [value[name] for value in values if name in value])
        }
        # Kubernetes refuses an unknown field, where JSON Schema would let it pass.
        kept.setdefault("additionalProperties", False)
    return kept


def documents(paths):
    return [one for path in paths for one in yaml.safe_load_all(Path(path).read_text()) if one]


if __name__ == "__main__":
    examples, schemas = documents(sorted(EXAMPLES.glob("*.yaml"))), {}
    for crd in documents(sys.argv[1:]):
        for version in crd["spec"]["versions"]:
            key = f"{crd['spec']['group']}/{version['name']} {crd['spec']['names']['kind']}"
            if specs := [
                one["spec"] for one in examples if "{apiVersion} {kind}".format(**one) == key
            ]:
                schemas[key] = trim(
                    version["schema"]["openAPIV3Schema"]["properties"]["spec"], specs
                )
    (HERE / "schemas.json").write_text(json.dumps(schemas, indent=1, sort_keys=True) + "\n")
