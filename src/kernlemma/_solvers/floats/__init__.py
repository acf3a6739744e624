"""The estimators (18) and (19) in float64, for data of the size that BLAS can take."""
