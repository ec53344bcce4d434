"""End-to-end tests of curves, masks and nested layers."""
