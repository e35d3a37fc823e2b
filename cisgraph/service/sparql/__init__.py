"""The SPARQL endpoint. Queries are parsed and run in worker processes, which can be killed."""
