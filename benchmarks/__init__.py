"""Time every endpoint beside its peers: `python -m benchmarks [WORD…]`."""
