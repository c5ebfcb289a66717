"""The `palmgate` command. Its modules import the pipeline only once a command needs it."""
