"""Training of every shipped model. Needs the `train` extra."""
