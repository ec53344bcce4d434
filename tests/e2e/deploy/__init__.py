"""Tests of putting Pegbar into service, watching it and upgrading it."""
