"""Look things up in a run's tables. The REST API and the pages both call these functions."""
