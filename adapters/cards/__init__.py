"""What the bot says: the model of a card, and the card for each occasion."""
