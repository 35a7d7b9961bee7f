"""Alerts over HTTP: how a sender proves itself, what its body says, and the server."""
