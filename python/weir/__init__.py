"""Weir, from Python. Each call runs the program, which does all detection and makes every decision."""

from weir.client import Client, scan
from weir.program import Refused, WeirError
from weir.results import Finding, Gate, Incident, Inspection, Product, Scan, Status

__all__ = [
    "Client",
    "Finding",
    "Gate",
    "Incident",
    "Inspection",
    "Product",
    "Refused",
    "Scan",
    "Status",
    "WeirError",
    "scan",
]
