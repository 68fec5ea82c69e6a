"""Private: what the library does for a user beyond training and scoring."""
