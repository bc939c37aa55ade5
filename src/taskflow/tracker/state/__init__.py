"""What only this machine knows, in SQLite: timers, activity, notifications, the inbox and preferences."""
