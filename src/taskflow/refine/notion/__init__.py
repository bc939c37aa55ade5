"""A Notion database as a task source. Only `addresses` and `settings` may be imported before it is needed."""
