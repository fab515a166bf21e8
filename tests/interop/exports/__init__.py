"""Tests of the exported files against the real frameworks and launchers."""
