"""Tells whether a picture, video, recording or transcript was made by a generator."""
