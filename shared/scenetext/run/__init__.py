"""From inputs to tasks, through the stages, to record files."""
