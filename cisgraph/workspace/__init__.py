"""A workspace on disk: one study, its imports and runs, and the store that holds them as RDF.

Nothing is changed in place. A *part* is a folder of tables and triples, a *store* is an Oxigraph
database of some parts, and a *state* lists the parts and stores that belong together. A writer adds
new ones and then moves one symbolic link, `current`, so a crash leaves the old state or the new.
"""
