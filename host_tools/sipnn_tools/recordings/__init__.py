"""Users' recordings and photos, read for a front end and run through its layers alone."""
