"""Keeping another database equal to an export, whatever database it is."""
