"""Figures. Each reads tables and computes nothing."""
