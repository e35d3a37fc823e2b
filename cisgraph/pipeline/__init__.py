"""The steps of a run, joined: study, store, candidates, inference, results."""
