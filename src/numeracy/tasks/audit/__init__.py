"""Audits any model for contextual bias."""
