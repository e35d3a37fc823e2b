"""Generated requests to every documented route."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]
BRIEFLY = settings(
    max_examples=3,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def test_answers_are_as_documented_and_never_5xx(server):
    api, asked = schemathesis.openapi.from_url(f"{server}/openapi.json"), set()

    def ask(case):
        case.call_and_validate(checks=CHECKS, timeout=120)
        asked.add(case.operation.label)

    for operation in (each.ok() for each in api.get_all_operations()):
        BRIEFLY(given(operation.as_strategy())(lambda case: ask(case)))()
    assert {"GET /api/edges", "POST /api/runs", "GET /sparql"} <= asked
