title: Bayesian Inference, Exactly
author: the bpelib authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, build, dist, ".*", "**.ipynb_checkpoints", benchmarks, bpelib, tests]

execute:
  # Every build executes every chapter, in parallel, through book/_ext/chapters.py.
  # Jupyter Book's own executor, which runs them one at a time, is therefore off.
  execute_notebooks: "off"
  stderr_output: warn

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

html:
  favicon: book/_static/favicon.svg

latex:
  use_jupyterbook_latex: false

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    chapters: book/_ext
    theme_mends: book/_ext
  config:
    language: en
    default_role: code
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    autodoc_member_order: bysource
    autodoc_typehints: none
    autosummary_generate: false
    napoleon_google_docstring: false
    napoleon_use_ivar: true
    napoleon_use_param: false
    napoleon_use_rtype: false
    toc_object_entries_show_parents: hide
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context: {default_mode: auto}
    html_theme_options:
      # With the theme's default here, the page has two menu buttons and the visible one is dead.
      navbar_persistent: []
      home_page_in_toc: true
      search_bar_text: Search the book
      use_download_button: true
      use_fullscreen_button: false
      toc_title: On this page
