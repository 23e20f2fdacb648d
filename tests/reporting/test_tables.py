import numpy as np
import pandas as pd

from ga_elm.reporting.tables import as_latex, as_markdown, as_text, with_interval


def test_measurements_keep_their_closing_zeros_and_counts_get_none():
    table = pd.DataFrame({"RMSE": [5.36, 117, np.nan, 999.99], "Evaluations": [1000.0, 1, 2, 3]})
    rows = [line.split() for line in as_text(table).splitlines()[2:]]
    assert rows == [["5.360", "1000"], ["117.0", "1"], ["–", "2"], ["1000", "3"]]
    assert "5.360" in as_markdown(table)
    assert with_interval(12.1, 11.0, 12345.6) == "12.10 (11.00 to 12346)"


def test_latex_needs_no_font_for_greek_letters_or_units():
    latex = as_latex(pd.DataFrame({"R²": ["σ ≥ 5 °C", "CO₂ (µg·m⁻³)", "λ|Ω"]}))
    assert latex.isascii()
    assert r"R\ensuremath{^{2}}" in latex
    assert r"\ensuremath{\sigma} \ensuremath{\geq} 5 \ensuremath{^\circ}C" in latex
