"""Reading files, a table's schema, and preparing and splitting rows."""
