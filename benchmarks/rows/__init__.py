"""Each row is an async generator of figures."""
