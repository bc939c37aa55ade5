"""Tasks as their files describe them: one task, all in brief, and the conversations that work on them."""
