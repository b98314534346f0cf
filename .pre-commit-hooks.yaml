- id: symbayes-check
  name: symbayes check
  description: Refuses a commit in which a line of a derivation is refuted.
  entry: symbayes check --allow-unchecked
  language: python
  files: '(?i)\.(tex|md|qmd|rmd)$'
