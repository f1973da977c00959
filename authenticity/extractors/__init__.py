"""Small backbones: from parts to pooled states of several layers."""
