"""From a proof and its verdicts to terminal text, LaTeX, Markdown and JSON."""
