"""Where `palmgate-door` starts."""

import sys


def main(arguments: list[str] | None = None) -> None:
    """`remote` runs for every revocation, so it does not wait for the others' imports."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["remote"]:
        from device.cli.remote import config_path, relay

        sys.exit(relay(config_path()))
    from device.cli.arguments import run_command

    run_command(arguments)
