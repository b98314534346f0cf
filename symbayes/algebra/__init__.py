"""Symbolic work: signs, kernels and their integrals, solving, tidying."""
