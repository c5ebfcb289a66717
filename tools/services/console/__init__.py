"""Services that several operators need to share a site: accounts, tokens and safe edits."""
