"""Other people's knowledge in a workspace's default graph. `parts` is the way in."""
