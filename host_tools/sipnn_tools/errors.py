"""The one exception that users of the host tools see."""


class SipnnError(Exception):
    """A failure whose message names the cause and the remedy. The command prints it and exits with 1."""
