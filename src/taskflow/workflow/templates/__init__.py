"""A team's own templates, rules and definition of done."""
