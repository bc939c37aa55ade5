"""The commands of `taskflow`, by what a person wants to do."""
