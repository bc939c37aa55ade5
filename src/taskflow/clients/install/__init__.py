"""`taskflow init`: one installer, which follows the description of each client."""
