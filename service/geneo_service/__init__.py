"""The HTTP service and the command line around `geneo`."""

from importlib.metadata import version

VERSION = version("geneo-service")
