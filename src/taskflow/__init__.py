"""Investigation, plan and checklist for coding agents, kept in order."""
