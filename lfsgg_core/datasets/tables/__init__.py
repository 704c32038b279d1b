"""Triplet tables: CSV, TSV and Excel."""
