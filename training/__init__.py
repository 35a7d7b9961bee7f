"""Rebuilds the local classifier's weights. `docs/model-card.md` gives the command."""
