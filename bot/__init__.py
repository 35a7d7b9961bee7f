"""The composition root: settings, commands and lifecycle."""
