"""`python -m benchmarks` times the whole product; `python -m benchmarks.NAME` is one comparison."""
