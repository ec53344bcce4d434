"""The guides, followed from start to end."""
