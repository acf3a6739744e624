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
  - Tutorials: [tutorial-rates.md, tutorial-derivations.md, tutorial-precision.md]
  - Findings: [ledger.md, paper.md, section-5.md, methods.md, trust.md]
  - Checks:
      [claims.md, rates.md, rate-tables.md, identities.md, matrices.md, sampling.md, kernels.md, agrees.md, precision.md, reports.md]
  - Estimators: [solving.md, adversarial.md, svm.md, estimators.md]
  - Reference: [reference.md, formulas.md, tables.md, benchmarks.md, architecture.md]
