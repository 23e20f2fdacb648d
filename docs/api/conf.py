"""Sphinx's settings for the API reference. `make docs` builds it."""

project = "ga_elm"
extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["templates"]
exclude_patterns = ["templates"]
default_role = "code"  # Docstrings put code in single backquotes, as the manual does.
smartquotes = False  # A quoted option must survive being copied.

autodoc_typehints = "none"  # The docstrings give the types, with their shapes.
autodoc_default_options = {
    "members": True,
    # Show what a class inherits from ours, but not from scikit-learn's or Python's.
    "inherited-members": "BaseEstimator, RegressorMixin, ClassifierMixin, TransformerMixin, "
    "_MetadataRequester, _SetOutputMixin, BaseException",
}
numpydoc_show_class_members = False  # Autodoc lists them already.

html_theme_options = {"page_width": "70em", "sidebar_width": "16em"}
html_show_copyright = False


def setup(app):
    app.connect("autodoc-skip-member", skip_metadata_requests)


def skip_metadata_requests(app, what, name, member, skip, options):
    """Leave out `set_fit_request` and its like, which scikit-learn adds to every estimator."""
    return True if name.endswith("_request") else None
