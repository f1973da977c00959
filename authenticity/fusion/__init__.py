"""From judges' scores to a modality's, to a file's, and to a verdict."""
