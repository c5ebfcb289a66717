"""The rules of an office: holidays, schedules, modes, PINs, visitors, and asking why."""
