"""What can stop a command on a site. Every message is meant for the user."""


class SiteError(Exception):
    """The request cannot be carried out."""


class RefusedError(SiteError):
    """These images may not be enrolled under this name."""
