"""Checking words with a small character CNN (Zheng et al. 2016, section 3.4)."""
