"""Turning plans that were written with other tools into tasks."""
