"""SPARQL: the .rq files, their parameters, and answers as tables."""
