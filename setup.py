"""Only the list of packages, which pyproject.toml cannot both discover and extend."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["bpelib", "bpelib.*"]), "bpelib_data"])
