"""Names, shapes and rules. Nothing here touches a project."""
