"""Figures and tables of a run, shared by the explorer and the report."""
