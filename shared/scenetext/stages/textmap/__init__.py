"""Word proposals from a small fully convolutional network."""
