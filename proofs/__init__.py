"""Statements that SymPy settles exactly."""

SUBJECT = "Zhang and Li, arXiv 2304.06326, and Marca's slides on kernels and SVMs"
