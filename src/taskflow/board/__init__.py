"""The web face: a live board for people."""
