"""Results about an estimator: its risk, whether it is minimax or invariant, and what it tends to."""
