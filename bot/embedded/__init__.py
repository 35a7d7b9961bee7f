"""The Valkey that a bot runs for itself when it has no Redis, and the folder that holds it."""
