"""What Slack and Discord both need."""
