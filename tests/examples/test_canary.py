"""The examples for Argo Rollouts and Flagger: against their CRDs, and against the real routes."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft4Validator
from yarl import URL

from tests.canary.traffic import Rollout
from tests.support.service import ROOT

SCHEMAS = json.loads((Path(__file__).parent / "crds/schemas.json").read_text())
EXAMPLES = {
    document["kind"]: document
    for path in (ROOT / "examples/canary").glob("*.yaml")
    for document in yaml.safe_load_all(path.read_text())
}
TOKEN = "s3cret"
OUTCOMES = pytest.mark.parametrize(("wrong", "expected"), [(0.05, "promote"), (0.8, "rollback")])


def errors_in(example, spec):
    validator = Draft4Validator(SCHEMAS["{apiVersion} {kind}".format(**example)])
    return [error.message for error in validator.iter_errors(spec)]


@pytest.mark.parametrize("kind", ["AnalysisTemplate", "Rollout", "Canary"])
def test_an_example_fits_its_crd(kind):
    example = EXAMPLES[kind]
    assert errors_in(example, example["spec"]) == []
    assert errors_in(example, example["spec"] | {"unknown": 1})


@OUTCOMES
async def test_argo_waits_and_then_acts_on_the_verdict(new_site, wrong, expected):
    site = await new_site(api_token=TOKEN, drift_margin=0.2)
    template = EXAMPLES["AnalysisTemplate"]["spec"]
    [metric] = template["metrics"]
    step = EXAMPLES["Rollout"]["spec"]["strategy"]["canary"]["steps"][-1]["analysis"]
    arguments = {"token": TOKEN} | {
        one["name"]: one.get("value") or one["valueFrom"]["podTemplateHashValue"]
        for one in step["args"]
    }
    assert set(arguments) == {one["name"] for one in template["args"]}

    def fill(text):
        return re.sub(r"{{args\.(\w+)}}", lambda found: arguments[found[1]], text)

    async def measure():
        web = metric["provider"]["web"]
        headers = {one["key"]: fill(one["value"]) for one in web["headers"]}
        reply = await site.client.get(URL(fill(web["url"])).path_qs, headers=headers)
        assert reply.status == 200
        result = (await reply.json())[re.fullmatch(r"{\$\.(\w+)}", web["jsonPath"])[1]]
        conditions = {"promote": "successCondition", "rollback": "failureCondition"}
        return [act for act, name in conditions.items() if metric[name] == f'result == "{result}"']

    assert await measure() == []
    await Rollout(site, "release").send(70, "Stable", "Latest", wrong=wrong)
    assert await measure() == [expected]


@OUTCOMES
async def test_flagger_waits_and_then_acts_on_the_verdict(new_site, wrong, expected):
    site = await new_site(api_token=TOKEN, drift_margin=0.2)
    acts = {"confirm-promotion": "promote", "rollback": "rollback"}

    async def call_hooks(token=TOKEN):
        statuses = {}
        for hook in EXAMPLES["Canary"]["spec"]["analysis"]["webhooks"]:
            url = URL(hook["url"].replace("${RAG_MONITOR_TOKEN}", token))
            local = site.client.make_url(url.path).with_user(url.user).with_password(url.password)
            body = {"name": "shop", "namespace": "shop", "phase": "Progressing", "checksum": "85d5"}
            reply = await site.client.session.post(
                local, json=body | {"metadata": hook["metadata"]}
            )
            statuses[acts[hook["type"]]] = reply.status
        return statuses

    closed = {"promote": 409, "rollback": 409}
    assert await call_hooks() == closed
    await Rollout(site).send(70, "v1", "v2", wrong=wrong)
    assert await call_hooks() == closed | {expected: 200}
    assert await call_hooks("other") == {"promote": 401, "rollback": 401}
    elsewhere = site.client.make_url("/api/v1/services").with_user("flagger").with_password(TOKEN)
    assert (await site.client.session.get(elsewhere)).status == 401
