"""Scenes as plain data, and the builders that make them."""
