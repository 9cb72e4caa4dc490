"""Mends of the book theme that neither its options nor CSS can make."""


def _drop_thebe(app, pagename, templatename, context, doctree):
    """Remove Thebe, which the book does not use: its scripts throw an error on every page."""
    for key in ("script_files", "css_files"):
        context[key][:] = [asset for asset in context[key] if "thebe" not in _text(asset).lower()]


def _text(asset):
    return f"{asset.filename} {asset.attributes.get('body', '')}"


def setup(app):
    app.connect("html-page-context", _drop_thebe, priority=900)
