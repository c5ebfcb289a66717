"""Running a site unattended: sessions with its doors, pushes, chores, and who is told."""
