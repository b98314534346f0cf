"""From what users write to a `Problem`."""
