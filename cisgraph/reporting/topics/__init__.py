"""The cards of each topic: a run in, figures and tables out."""
