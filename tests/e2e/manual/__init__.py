"""Tests of the examples in the manual."""
