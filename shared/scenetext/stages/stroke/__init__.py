"""Zheng et al. 2016, "Integrated Method for Text Detection in Natural Scene Images"."""
