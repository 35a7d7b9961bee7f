"""From a message to an action and its arguments, without side effects."""
