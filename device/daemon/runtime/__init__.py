"""Starting the daemon: its hardware, its parts and its kernel caches."""
