"""Text detection by clouds of line distribution (COLD) and random forests: Wang et al., 2018."""
