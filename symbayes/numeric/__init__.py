"""Arbitrary-precision work in mpmath: evaluation, quadrature, series, roots and global search."""
