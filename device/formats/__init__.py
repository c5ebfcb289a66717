"""What a door reads and writes: keys, gallery, event log, config and control messages."""
