"""The conversation, written once for every platform: an event in, a card out."""
