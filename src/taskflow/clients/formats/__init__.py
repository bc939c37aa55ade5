"""Reading and editing clients' settings, in the shapes that several of them share."""
