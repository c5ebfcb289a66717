"""Commands for the rules of an office: holidays, schedules, modes, visitors and `why`."""
