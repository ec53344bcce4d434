"""End-to-end tests of ghosts, trails and reviews."""
