"""Requests that are random, damaged or just past a limit."""
