"""Figures. Users' text is drawn as text, never as mathematics."""
