"""Private: users' files, checkpoints, results records and atomic writes."""
