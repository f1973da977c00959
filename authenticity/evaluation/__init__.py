"""Measures scores against labels."""
