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


def readout(H, Y, C, weights=None, intercept=False, tau=0.5):
    """A function from hidden values to outputs: the ridge or expectile fit, by least squares."""
    weights = np.ones(len(H)) if weights is None else weights

    def design(H):
        return np.c_[np.ones((len(H), int(intercept))), H]

    penalty = np.eye(design(H).shape[1])[int(intercept) :] / np.sqrt(C)

    def solve(y, weights):
        stacked = np.vstack([np.sqrt(weights)[:, None] * design(H), penalty])
        padded = np.r_[np.sqrt(weights) * y, np.zeros(len(penalty))]
        return linalg.lstsq(stacked, padded, cond=1e-12 if np.isinf(C) else 1e-30)[0]

    def fit(y):
        beta = solve(y, weights)
        for attempt in range(0 if tau == 0.5 else 500):
            above = y > design(H) @ beta
            newton = solve(y, weights * np.where(above, 2 * tau, 2 - 2 * tau))
            if np.array_equal(above, y > design(H) @ newton):
                return newton
            beta += (newton - beta) / (1 + attempt / 10)  # Shorter steps break cycles.
        return beta

    betas = np.column_stack([fit(y) for y in Y.T])
    return lambda H: design(H) @ betas


def refits(X, Y, W, splits, C=0.1, sample_weight=None, intercept=False, tau=0.5, **activation):
    """The test rows of all splits, and their predictions by a readout fitted anew for each."""
    H = hidden(X, W, **activation)
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
    rows, predictions = [], []
    for train, test in splits:
        rows.append(test)
        predictions.append(readout(H[train], Y[train], C, weights[train], intercept, tau)(H[test]))
    return np.concatenate(rows), np.concatenate(predictions)
