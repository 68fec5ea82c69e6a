"""Private: recipes, the trainer, and the run folder."""
