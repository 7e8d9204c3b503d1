"""Components or words into lines, and lines into reading order."""
