"""Programs, as actions."""
