"""The investigation and the plan: writing, citations, staleness and versions."""
