"""The data files that ship with bpelib. README.md here gives their credits and terms."""
