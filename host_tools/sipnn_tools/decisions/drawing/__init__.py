"""`sipnn run --show` and `--draw`: what a model was given, beside what it made of that."""
