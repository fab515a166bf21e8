"""Measures the real training frameworks without a GPU. See docs/tracing.md."""
