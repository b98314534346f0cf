"""The expression nodes that every layer shares, and how they are written."""
