"""`python -m device.daemon` is `palmgate-door`."""

from device.daemon.cli import main

main()
