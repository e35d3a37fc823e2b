"""Signed TF-gene networks as a knowledge graph."""
