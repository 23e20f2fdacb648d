"""What every layer stands on: threads, checks and safe files."""
