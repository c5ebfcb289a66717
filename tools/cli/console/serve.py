"""`palmgate serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from tools.cli.options import open_site
from tools.cli.terminal import Terminal, loading, say
from tools.web.core.address import DEFAULT_PORT, Address


def serve(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = DEFAULT_PORT,
    listen: Annotated[
        str, typer.Option(metavar="IP", help="0.0.0.0 is every network. It needs TLS or a proxy.")
    ] = Address.listen,
    url: Annotated[
        str | None, typer.Option(metavar="https://NAME", help="The address that people will type.")
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A certificate with its chain, as PEM.")
    ] = None,
    tls_key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key, as PEM.")
    ] = None,
    proxy: Annotated[
        str | None, typer.Option(metavar="IP", help="The address of a proxy that does the TLS.")
    ] = None,
) -> None:
    """Run the console and the API, keep the doors up to date, and send alerts.

    Until the site has an admin, it prints a one-time link that makes the first.

    Example: palmgate serve --port 8470
    """
    from tools.web.core.console import Console  # `palmgate --help` need not load the server
    from tools.web.server import Server

    address = Address(listen, port, url, tls_cert, tls_key, proxy)
    open_site(context)  # while it is open, no request has to make the database's side files anew
    server = Server(console := Console(context.obj, address), Terminal())

    def announce() -> None:
        say(f"The console is at {console.address.origin}. Ctrl-C stops it.")
        if server.setup_link:
            say("The site has no admin yet. To become the first, open this link, which works once:")
            say(server.setup_link)

    server.run(announce)


def serve_demo(port: int) -> None:
    """Run a console on a temporary site, which is deleted when this is stopped."""
    with loading():
        from tools.services.console.demo import open_demo
        from tools.web.core.console import Console
        from tools.web.demo import routes_of
        from tools.web.server import Server

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hang_up := getattr(signal, "SIGHUP", None):  # its terminal is closed
        signal.signal(hang_up, lambda *_: signal.raise_signal(signal.SIGTERM))
    say("Making a site with four made-up people, and starting two simulated doors.")
    with suppress(KeyboardInterrupt), open_demo(Terminal()) as demo:
        server = Server(Console(demo.building.site, Address(port=port), is_demo=True))
        server.app.include_router(routes_of(demo))
        say("Ctrl-C stops the demo, and deletes all that it holds. Open this link:")
        say(f"{server.console.address.origin}/demo/{demo.secret}")
        server.run()
