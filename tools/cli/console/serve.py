"""`palmgate serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tools.cli.options import open_site
from tools.cli.terminal import say
from tools.web.core.address import DEFAULT_PORT, Address

if TYPE_CHECKING:
    from tools.web.core.console import Console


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

    address = Address(listen, port, url, tls_cert, tls_key, proxy)
    open_site(context)  # while it is open, no request has to make the database's side files anew
    run(Console(context.obj, address))


def run(console: "Console") -> None:
    from tools.web.server import Server

    server = Server(console)
    say(f"The console is at {console.address.origin}. Ctrl-C stops it.")
    if server.setup_link:
        say("The site has no admin yet. To become the first, open this link, which works once:")
        say(server.setup_link)
    server.run()
