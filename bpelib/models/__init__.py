"""One module or package per model: its distribution and its ``fit_*`` function."""
