"""Pix2SG: a photo to a sequence of quintuples, with no boxes."""
