"""The RDF model: the vocabulary, its shapes, IRIs, and tables as triples."""
