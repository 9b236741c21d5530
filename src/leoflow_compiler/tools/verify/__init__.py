"""Compares what leoflow compiled with what real Airflow builds from the same files."""
