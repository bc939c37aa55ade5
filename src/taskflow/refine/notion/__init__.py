"""A Notion database as a task source. Only `settings` may be imported before it is needed."""
