"""What every layer stands on: compilation, threads, checks and safe files."""
