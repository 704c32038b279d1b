# conda env create -f environment.yml, from the repository's root.
name: lfsgg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - c-compiler
  - graphviz  # brings the libraries that the pygraphviz wheel links to
  - pip
  - pip:
      - .
