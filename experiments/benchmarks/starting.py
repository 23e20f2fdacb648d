"""How long commands take from start to exit: the first fit, a later one, and a small prediction."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sklearn.datasets import load_diabetes

FIRST_FIT_TARGET = 2.5  # Times a later fit.
PREDICT_TARGET = 2.5  # Times `import pandas`.
GA_ELM = ("-m", "ga_elm")


def least_seconds(folder, *arguments, repeats):
    """The quickest of some runs of Python, whose Numba cache is in the folder."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, *arguments]
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fit = (*GA_ELM, "fit", "diabetes", "--out", folder / "model", "--overwrite")
        first = least_seconds(folder, *fit, repeats=1)
        later = least_seconds(folder, *fit, repeats=2)
        print(f"fit diabetes: {first:.1f} s at first, then {later:.1f} s:", end=" ")
        print(f"{first / later:.2f}× (target {FIRST_FIT_TARGET})")

        rows = load_diabetes(as_frame=True).data[:20]
        rows.to_csv(folder / "rows.csv", index=False)
        predict = (*GA_ELM, "predict", folder / "model", folder / "rows.csv")
        predicting = least_seconds(folder, *predict, repeats=5)
        importing = least_seconds(folder, "-c", "import pandas", repeats=5)
        print(f"predict 20 rows: {predicting:.2f} s, import pandas {importing:.2f} s:", end=" ")
        print(f"{predicting / importing:.2f}× (target {PREDICT_TARGET})")


if __name__ == "__main__":
    main()
