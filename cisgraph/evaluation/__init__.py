"""Judge a network against references, beside simple baselines."""
