"""A project's files: finding, locking, reading and durably writing them."""
