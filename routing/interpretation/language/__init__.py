"""English, as far as we need it: words, mere wording, names of members, and units."""
