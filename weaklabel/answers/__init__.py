"""The figures that users report: statistics, imputations and explanations."""
