"""From scores to events and to things in a picture: what a pair carries for that, and the results here."""
