"""`palmgate train`."""

import json

import typer

from tools.cli.options import Json, open_site
from tools.cli.terminal import Terminal, loading, say


def train(context: typer.Context, as_json: Json = False) -> None:
    """Adapt the model to this site, and name suspected duplicates.

    It is optional, and keeps the default model unless the new one does no worse.

    Example: palmgate train
    """
    store = open_site(context)
    with loading():
        from tools.site.palms import training
    result = training.train(store, Terminal())
    if as_json:
        say(json.dumps({"duplicates": result.duplicates, "summary": result.summary}))
        return
    for one, other in result.duplicates:
        say(f"Suspected duplicate, left out of the fit: {one} and {other}")
    for line in result.summary.splitlines():
        say(line)
