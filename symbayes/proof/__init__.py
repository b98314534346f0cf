"""A derivation as data: statements, steps and the text around them."""
