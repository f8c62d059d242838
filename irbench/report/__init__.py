"""Pages: the only package that imports jinja2."""
