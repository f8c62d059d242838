"""The trec_eval command line, with its quirks."""
