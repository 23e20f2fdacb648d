"""Figures and pages. Users' text is shown as text, never as mathematics or markup."""
