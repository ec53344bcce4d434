"""End-to-end tests of users, links, versions, search and bundles."""
