"""Actions: what they declare, and where they come from."""
