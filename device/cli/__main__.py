"""`python -m device.cli` is `palmgate-door`."""

from device.cli.main import main

main()
