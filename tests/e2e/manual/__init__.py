"""Tests of the manual: its examples and its links."""
