"""LaTeX and Markdown documents: from their text to questions for the checker."""
