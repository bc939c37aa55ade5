"""A Notion database as a task source. Only `addresses` may be imported before it is needed."""
