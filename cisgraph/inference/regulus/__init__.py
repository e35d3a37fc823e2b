"""Regulus: patterns across populations, and the constraint table that signs candidates."""
