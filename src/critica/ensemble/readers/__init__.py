"""Readers of users' own files: tables of curves, and configurations."""
