"""The registry, the notation, and one file per family of measures."""
