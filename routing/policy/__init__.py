"""Who may do what, and what happens to a call."""
