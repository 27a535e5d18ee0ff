"""The HTTP front: it moves bytes and never parses or computes, so it always answers."""
