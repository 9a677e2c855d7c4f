"""Runs as tables, charts and a page."""
