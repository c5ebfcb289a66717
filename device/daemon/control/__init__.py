"""The door's sockets, the site's sessions, and the answers to requests."""
