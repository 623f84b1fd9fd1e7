"""Looking inside a converted model as it runs, and beside it at the original."""
