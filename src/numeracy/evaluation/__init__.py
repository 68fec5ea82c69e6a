"""Private: prediction, metrics and their intervals."""
