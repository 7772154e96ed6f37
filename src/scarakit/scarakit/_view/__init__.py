"""The browser view. Its modules import viser, so ask `require` for that first."""

DEFAULT_HOST = "127.0.0.1"  # this machine alone, as the view has no password
DEFAULT_PORT = 8080
