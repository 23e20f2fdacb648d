"""The method's formulas, written directly and sharing no code with ga_elm."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import linalg, special


def activate(Z, activation="p", p=5):
    if activation == "p":
        k = 4 * p - 2
        with np.errstate(divide="ignore"):
            return Z / (1e-6 + np.exp(np.logaddexp(0, k * np.log(abs(Z))) / k))
    named = {"sigmoid": special.expit, "tanh": np.tanh, "relu": lambda z: np.maximum(z, 0)}
    return named.get(activation, activation)(Z)


def hidden(X, W, **activation):
    return activate(X @ W[:, :-1].T + W[:, -1], **activation)


def rmse(X, y, W, C=0.1, **activation):
    H, Y = hidden(X, W, **activation), y.reshape(len(y), -1)
    stacked = np.vstack([H, np.eye(len(W)) / np.sqrt(C)])
    padded = np.vstack([Y, np.zeros((len(W), Y.shape[1]))])
    beta = linalg.lstsq(stacked, padded, cond=1e-12 if np.isinf(C) else 1e-30)[0]
    return np.sqrt(np.mean((H @ beta - Y) ** 2))


def python(code, *arguments, **options):
    """Run code in a new process, and return what it prints."""
    path = f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
    command = [sys.executable, "-c", path + code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
