"""Elementwise functions. On halves each computes wide, rounds once, and makes no widened copy."""
