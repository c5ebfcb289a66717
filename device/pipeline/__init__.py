"""Image in, decision out. Arrays and dataclasses only: no files, clock or hardware."""
