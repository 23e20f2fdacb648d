"""Self-contained HTML reports, with their tables and figures as separate files too."""
