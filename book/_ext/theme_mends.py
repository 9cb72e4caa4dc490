"""Mends of the book theme that neither its options nor CSS can make."""

import os


def _link_repository(app, config):
    """Link to the repository only where the build knows its address."""
    if url := os.environ.get("BOOK_REPOSITORY_URL"):
        config.html_theme_options.update(
            repository_url=url,
            repository_provider="github",
            use_repository_button=True,
            use_issues_button=True,
        )


def _drop_thebe(app, pagename, templatename, context, doctree):
    """Remove Thebe, which the book does not use: its scripts throw an error on every page."""
    for key in ("script_files", "css_files"):
        context[key][:] = [asset for asset in context[key] if "thebe" not in _text(asset).lower()]


def _text(asset):
    return f"{asset.filename} {asset.attributes.get('body', '')}"


def setup(app):
    app.connect("config-inited", _link_repository)
    app.connect("html-page-context", _drop_thebe, priority=900)
