"""The tables that define actions. `docs/sources.md` describes each key."""
