"""schemathesis sends each route requests that fit its description, and ones that do not.

PALMGATE_EXAMPLES=100 makes a longer run, which takes in the pages and their forms too.
"""

import os
from copy import copy

import pytest
import schemathesis
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute, iter_route_contexts
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.sealed import sealed
from tests.support.web import application

EXAMPLES = int(os.environ.get("PALMGATE_EXAMPLES", 12))
PATIENCE = 600  # seconds: the first image after an install waits for the kernels to compile


def with_pages():
    routes = (copy(one.original_route) for one in iter_route_contexts(application().routes))
    pages = [one for one in routes if isinstance(one, APIRoute) and not one.include_in_schema]
    for page in pages:
        page.include_in_schema, page.operation_id = True, f"{page.methods} {page.path}"
    return get_openapi(title="Pages", version="1", routes=[*application().routes, *pages])


DOCUMENT = with_pages() if "PALMGATE_EXAMPLES" in os.environ else application().openapi()
OPERATIONS = [f"{method} {path}" for path, item in DOCUMENT["paths"].items() for method in item]


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_request_is_a_server_error_and_each_answer_is_as_described(schema, tmp_path, name):
    method, path = name.split()
    operation = schema[path][method]
    with sealed(tmp_path / "site") as web:
        known, checks = web.known_values(path), [not_a_server_error]
        checks += [response_schema_conformance] if path.startswith("/api/") else []
        # A generated id names nothing, so most requests get the ids of this site.
        ids = [{"path_parameters": known}] if len(known) == path.count("{") > 0 else []
        cases = [
            operation.as_strategy(generation_mode=mode, **fixed)
            for fixed in (*ids, {})
            for mode in schemathesis.GenerationMode
        ]

        @given(st.one_of(cases))
        @settings(
            max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
        )
        def send(case):
            # Both are new each time, as a request may end the last.
            session, cookie = web.console.sessions.begin(web.account("admin"))
            headers = {"Cookie": f"{web.console.cookie}={cookie}", "X-CSRF-Token": session.csrf}
            headers["Authorization"] = f"Bearer {web.token('admin')}"  # a page goes by the cookie
            answer = case.call("http://localhost", app=web.asgi, headers=headers, timeout=PATIENCE)
            case.validate_response(answer, checks=checks)
            assert answer.status_code not in (401, 403)

        send()
