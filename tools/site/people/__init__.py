"""People, their groups and terms, whom each door admits, and revocations."""
