"""Who is at the terminal."""

import os
import pwd

from routing.people import Origin


def operator(address: str = "") -> Origin:
    """The account of the process's uid. Environment variables have no say in it."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # Containers often run as a uid with no name.
        name = str(os.getuid())
    return Origin(f"cli:{name}", "cli", address)
