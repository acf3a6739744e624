site_name: kernlemma
use_directory_urls: false # so that the built site also works from a folder
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
theme:
  name: material
  font: false # no request leaves the site
  features: [navigation.sections, content.code.copy]
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.arithmatex: { generic: true }
nav:
  - index.md
  - Tutorials: [tutorial-sums.md, tutorial-derivations.md, tutorial-rates.md, tutorial-precision.md]
  - Statements:
      [check.md, formulas.md, sums.md, calculus.md, rates.md, matrices.md, probability.md, sampling.md, kernels.md, latex.md]
  - Code and data: [agrees.md, precision.md, rate-tables.md, tables.md]
  - Suites: [claims.md, reports.md]
  - Verdicts: [methods.md, certificates.md, trust.md]
  - The worked example:
      [ledger.md, paper.md, section-5.md, solving.md, adversarial.md, svm.md, estimators.md]
  - Reference: [reference.md, api.md, benchmarks.md, architecture.md]
