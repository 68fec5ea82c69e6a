"""Private: one builder for each dataset, and the loading of whatever a user names as data."""
