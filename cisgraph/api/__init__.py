"""The Python interface: paths in, pandas out."""
