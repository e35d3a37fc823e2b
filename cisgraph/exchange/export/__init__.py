"""A workspace in other tools' formats. `writing` is the way in."""
