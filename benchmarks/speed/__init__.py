"""Whole-process timings on simulated data: `python -m benchmarks.speed`."""
