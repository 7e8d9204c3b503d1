"""The segmentation of a proposed word into its characters, which `cct` runs inside words."""
