"""The installed version of Palmgate."""

from importlib import metadata

try:
    VERSION = metadata.version("palmgate")
except metadata.PackageNotFoundError:  # run from a checkout
    VERSION = "unknown"
