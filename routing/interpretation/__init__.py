"""From a message and its thread to readings, with the words that they leave unused."""
