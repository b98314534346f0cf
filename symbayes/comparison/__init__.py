"""Every prior under every loss: formulas, estimates and risks."""
