"""The conversation, written once, and its translation for each platform."""
