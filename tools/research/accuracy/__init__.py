"""The release figures on the public sets, each against its target: `make accuracy`."""
