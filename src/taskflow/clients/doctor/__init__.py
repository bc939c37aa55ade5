"""`taskflow doctor`: what is in force and why, and how to fix what is wrong."""
