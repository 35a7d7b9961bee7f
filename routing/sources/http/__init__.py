"""HTTP requests, as actions."""
