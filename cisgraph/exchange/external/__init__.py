"""Triple stores on other machines, reached through the SPARQL 1.1 protocols."""
