"""Painting a chart, as SVG or PNG."""
