"""Ground truth and other tools' label formats: reading, pairing with images, and writing."""
