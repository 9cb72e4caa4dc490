format: jb-book
root: book/welcome
parts:
  - caption: Before you start
    chapters:
      - file: book/reading_paths
      - file: book/notation
  - caption: I. Rates and pairs, exactly
    numbered: 1
    chapters:
      - glob: notebooks/0[1-7]_*
  - caption: II. Sampling and simulation
    numbered: 1
    chapters:
      - glob: notebooks/0[89]_*
      - glob: notebooks/1[01]_*
  - caption: III. Lifetimes and decisions
    numbered: 1
    chapters:
      - glob: notebooks/1[2-5]_*
  - caption: IV. Air quality over time
    numbered: 1
    chapters:
      - glob: notebooks/1[6-9]_*
      - glob: notebooks/20_*
  - caption: Over to you
    numbered: 1
    chapters:
      - glob: notebooks/21_*
  - caption: Reference
    chapters:
      - file: book/formulas
      - file: book/glossary
      - file: book/api
      - file: book/data
      - file: book/corrections
      - file: book/speed
      - file: book/contributing
      - file: book/bibliography
