"""Schemathesis against the real server's own description."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from serving import BEARER
from stentor.audio.encode import pack_losslessly
from support import RATE, samples

CHECKS = (
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
)


def test_every_answer_is_as_described(server, tmp_path, monkeypatch):
    """Random bytes are never audio, so some cases get real speech, and a name that is enrolled."""
    monkeypatch.chdir(tmp_path)
    speech, statuses = pack_losslessly(samples("john", "smoke")[: 2 * RATE], RATE), set()
    schema = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())

    @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(data=st.data(), mode=st.sampled_from(schemathesis.GenerationMode), real=st.booleans())
    def check(operation, data, mode, real):
        asks = operation.body or operation.path_parameters
        case = data.draw(operation.as_strategy(mode) if asks else operation.as_strategy())
        if real and isinstance(case.body, dict) and "audio" in case.body:
            case.body["audio"] = speech
        if real and "name" in case.path_parameters and case.method != "DELETE":
            case.path_parameters["name"] = "john"
        options = {"base_url": server.url, "headers": BEARER, "checks": CHECKS, "timeout": 120}
        statuses.add(case.call_and_validate(**options).status_code)

    for operation in schema.get_all_operations():
        check(operation.ok())
    assert statuses >= {200, 202, 404, 422}
