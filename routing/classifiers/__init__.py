"""Who answers the questions: the local model or System One, and the cache around either."""
