"""The commands for logs, reports and trials."""
