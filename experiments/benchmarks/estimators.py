"""The plain and gradient ELMs beside their textbook forms in NumPy and SciPy.

Times are CPU seconds on one thread.
"""

import argparse
import tracemalloc

import datasets
import numpy as np
from cpu_time import clock, one_thread, seconds
from peers import make_data
from scipy.optimize import minimize
from sklearn.model_selection import train_test_split

import ga_elm


def hidden(X, W):
    return 1 / (1 + np.exp(-(X @ W[:, :-1].T + W[:, -1])))


def pima(folder):
    X, y = datasets.load(folder, "pima")
    scores = []
    for seed in range(50):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
        model = ga_elm.ELMClassifier(20, C=np.inf, random_state=seed)
        scores.append(model.fit(X_train, y_train).score(X_test, y_test))
    print(f"Pima, 20 sigmoid neurons: {np.mean(scores):.2%}, published 76.54%")


def gradient():
    X, y = make_data(700, 16)

    def rmse(weights):
        H = hidden(X, weights.reshape(16, 17))
        return np.sqrt(np.mean((H @ (np.linalg.pinv(H) @ y) - y) ** 2))

    first = np.random.default_rng(0).normal(size=16 * 17)
    start = clock()
    target = minimize(rmse, first, method="BFGS", options={"maxiter": 100}).fun
    textbook = clock() - start
    for steps in range(10, 1001, 10):
        model = ga_elm.GradientELMRegressor(16, activation="sigmoid", C=np.inf, random_state=0)
        model.set_params(max_iter=steps)
        if np.sqrt(np.mean((model.fit(X, y).predict(X) - y) ** 2)) <= target:
            ratio = textbook / seconds(model.fit, X, y)
            print(f"gradient ELM: RMSE {target:.3f} {ratio:.0f}× sooner than {textbook:.1f} s")
            return
    print("gradient ELM: did not reach the textbook form's loss")


def plain():
    X, y = make_data(100_000, 20)
    model = ga_elm.ELMRegressor(200, C=1000, random_state=0).fit(X, y)
    _, neurons, *_ = model.steps_
    W = neurons.network.W
    beta = neurons.network.beta
    H = hidden(X, W)
    fit = seconds(model.fit, X, y)
    textbook = seconds(lambda: np.linalg.pinv(H) @ y)
    print(f"fit: {fit:.3f} s, {textbook / fit:.1f}× as fast as pinv(H) @ y alone")
    predict = seconds(model.predict, X)
    textbook = seconds(lambda: hidden(X, W) @ beta)
    print(f"predict: {predict:.3f} s, {textbook / predict:.1f}× as fast as NumPy")

    X = np.tile(X, (10, 1))
    tracemalloc.start()
    model.predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"a million rows: {peak / 1e6:.0f} MB, where H is 1,600 MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    folder = parser.parse_args().folder
    with one_thread():
        pima(folder)
        gradient()
        plain()


if __name__ == "__main__":
    main()
