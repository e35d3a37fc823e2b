"""The methods: arrays and tables in, arrays and tables out. No files and no RDF."""
