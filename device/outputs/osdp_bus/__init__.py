"""OSDP below its commands: the serial line, its packets, and libosdp."""
