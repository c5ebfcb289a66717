"""What the reader is wired to: relay, access panel, light and buzzer, and contacts."""
