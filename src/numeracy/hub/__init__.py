"""Stages repositories, checks them, and uploads them to the Hub."""
