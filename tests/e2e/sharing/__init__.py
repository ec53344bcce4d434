"""Tests of many users on one library."""
