"""The command line: the only package that imports typer or prints."""
