"""Hold triples to SHACL shapes, a column at a time.

It knows the part of SHACL Core that shapes.ttl uses, and refuses shapes that use more.
"""
