"""From a case to the next request: what to keep, how to write it, and when to rebuild."""
