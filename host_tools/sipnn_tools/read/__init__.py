"""Readers: from a model file to a graph."""
