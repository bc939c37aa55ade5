"""What the hooks do, in every client. They run before every edit, so they import little."""
