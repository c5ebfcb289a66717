"""Every route of the application, for every role and for none.

Who may use what is written here a second time, from the guide, and not read from the routes.
"""

import re
from collections import defaultdict

import pytest
from fastapi.routing import APIRoute, iter_route_contexts

from tests.support.sealed import sealed
from tests.support.web import application
from tools.web.core.routing import GuardedRoute

ROLES = [None, "viewer", "reception", "admin"]
# The least role for a method and a path with or without /api, where * is a parameter. The first
# that fits counts. Otherwise a viewer may GET, and everything else is for an admin.
LEAST = [
    (None, r"\w+ /(login|setup/\*|welcome/\*)"),
    ("viewer", r"GET /api/alerts|POST /(logout|account/password)"),
    ("admin", r"GET /(accounts|tokens|alerts|mqtt|backups)(/.*)?"),
    ("admin", r"GET /(groups/new|holidays/country)"),
    ("admin", r"DELETE /people/\*|POST /people/\*/(reinstate|erase)|GET /people/erased/\*"),
    ("admin", r"GET /people/\*/(data.*|images.*)"),
    ("reception", r"(POST|PUT|PATCH|DELETE) /(people|visitors)(/.*)?"),
    (
        "reception",
        r"GET /(people\.csv|people/new|people/\*/(edit|enrol)|people/enrolled/\*|visitors/new)",
    ),
    ("reception", r"POST /jobs/\*/stop"),
    ("reception", r"\w+ /(imports?|try|palms)(/.*)?"),
    ("reception", r"(POST|PUT|DELETE) /groups/\*/(join|leave|members/\*)"),
    ("reception", r"(POST|DELETE) /doors/\*/(unlock|hold-open|lock-today|clear-alarms)"),
    ("reception", r"POST (/doors/\*)?/lockdown"),
]
ROUTES = [
    (method, route.path_format)
    for route in iter_route_contexts(application().routes)
    if isinstance(route.original_route, APIRoute)
    for method in sorted(route.methods)
]


def least_role(method, path):
    path = re.sub(r"\{\w+\}", "*", path)
    forms = f"{method} {path}", f"{method} {path.removeprefix('/api')}"
    fitting = (role for role, pattern in LEAST for form in forms if re.fullmatch(pattern, form))
    return next(fitting, "viewer" if method == "GET" else "admin")


def outcome(response):
    to_login = response.headers.get("location", "").startswith("/login")
    if response.status_code == 401 or to_login:
        return "asked to sign in"
    return {403: "forbidden", 500: "failed", 503: "failed"}.get(response.status_code, "let in")


def contents(web):
    with web.actor() as actor:
        return list(actor.store.db.iterdump())


@pytest.mark.parametrize("role", ROLES)
def test_each_route_lets_in_exactly_the_roles_that_it_should(tmp_path, role):
    """The API is tried with a token and with a session. No refused request changes the site."""
    wrong = []
    with sealed(tmp_path / "site") as web:
        program = web.api(role) if role else web.client()
        web.client(role)

        def ask(routes, expected):
            for method, path in routes:
                url = path.format_map(defaultdict(lambda: 999, web.known_values(path)))
                for client in [web.client(role), program][: 1 + path.startswith("/api/")]:
                    answer = client.request(method, url, follow_redirects=False)
                    if outcome(answer) != ("asked to sign in" if path == "/logout" else expected):
                        wrong.append((method, path, answer.status_code, f"not {expected}"))

        allowed = [one for one in ROUTES if ROLES.index(least_role(*one)) <= ROLES.index(role)]
        before = contents(web)
        refused = [one for one in ROUTES if one not in allowed]
        ask(refused, "forbidden" if role else "asked to sign in")
        assert contents(web) == before
        ask(sorted(allowed, key=lambda one: one[0] != "GET"), "let in")
    assert wrong == []


def test_nothing_but_the_static_files_and_the_description_is_unguarded():
    routes = iter_route_contexts(application().routes)
    unguarded = {one.path for one in routes if not isinstance(one.original_route, GuardedRoute)}
    assert unguarded == {"/static", "/api/openapi.json"}


def test_the_description_lists_the_whole_api_which_a_viewer_can_only_read(web):
    described = web.client().get("/api/openapi.json").json()["paths"]
    listed = {(method.upper(), path) for path in described for method in described[path]}
    assert listed == {(method, path) for method, path in ROUTES if path.startswith("/api/")}
    assert all(least_role(*one) for one in listed)
    assert {method for method, path in listed if least_role(method, path) == "viewer"} == {"GET"}
