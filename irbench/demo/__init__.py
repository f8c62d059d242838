"""The built-in campaign: code search over Python's standard library."""
