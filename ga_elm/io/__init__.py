"""Tables in; model files and spreadsheets out."""
