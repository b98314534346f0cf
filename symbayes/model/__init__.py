"""Families, losses, data and the problem that joins them."""
