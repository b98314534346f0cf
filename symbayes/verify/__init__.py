"""The independent checker. It knows what statements mean, and nothing of how they were found."""
