"""The running door: its state machine, its socket, and `palmgate-door`."""
