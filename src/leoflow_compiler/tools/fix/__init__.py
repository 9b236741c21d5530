"""Rewrites Airflow 2 spellings, and keeps only what leaves every artifact the same."""
