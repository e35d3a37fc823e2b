"""The network in other tools' formats, their knowledge in ours, and triple stores elsewhere."""
