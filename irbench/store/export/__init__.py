"""A whole campaign as a folder of open files, and back."""
