"""Fits a bundle to labelled files."""
