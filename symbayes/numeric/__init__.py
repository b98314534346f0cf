"""Arbitrary-precision work: evaluation, quadrature, series, roots and global search."""
