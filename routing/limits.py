"""Fixed limits. `docs/operations.md` lists them for operators."""

MESSAGE_CHARACTERS = 2_000
VALUE_CHARACTERS = 2_000
CALL_CHARACTERS = 2_500
"""All of a call's names and values as shown, so that one card holds them on every platform."""
OUTPUT_BYTES = 1_000_000
HTTP_BODY_BYTES = 1_000_000
CHOICES_BYTES = 5_000_000
PENDING_PER_PERSON = 25
SCHEDULES_PER_PERSON = 100
IN_FLIGHT = 500
LEASE_SECONDS = 15
CLAIM_SECONDS = 25 * 3600
"""Slack's Delayed Events setting retries for 24 hours."""
LATE_SECONDS = 300
