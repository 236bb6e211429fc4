"""The report: one offline page on what was learnt and how far to trust it."""

from weaklabel.report.page import Report

__all__ = ["Report"]
