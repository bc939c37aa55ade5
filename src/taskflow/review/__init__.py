"""A proof and its task as a reviewer reads them: in a terminal, in a pull request, and in CI."""
