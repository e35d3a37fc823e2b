"""One web application over a workspace: the SPARQL endpoint, the REST API and the pages."""
