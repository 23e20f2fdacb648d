"""Everything compiled, and nothing else.

Kernels check no index. Other packages call the plain functions and classes beside them, which
make sure that shapes agree.

| Module                       | Offers                                                 |
|------------------------------|--------------------------------------------------------|
| `rows`                       | a table laid out for the kernels                       |
| `activations`                | each activation and its slope                          |
| `design`                     | the hidden layer of a block of rows, and Gram matrices |
| `ridge`                      | the normal equations, with an estimate of their error  |
| `scoring`                    | the training loss of many networks                     |
| `crew`                       | threads that share out a stack of networks             |
| `relatives`                  | Gram matrices of networks that share neurons           |
| `held_out`, `split_readout`  | their predictions for held-out rows                    |
| `expectile`                  | exact leave-one-out for an expectile                   |
| `elimination`                | dropping the least useful neurons                      |
| `descent`, `lbfgs`           | gradients in W, and quasi-Newton steps                 |
| `entropy`                    | the descent on the cross-entropy                       |
| `expectile_descent`          | the descent on an expectile loss                       |
| `bitwise`, `draws`           | the loops of the genetic operators, and random draws   |
| `population`, `moves`        | work on a whole population at once                     |
| `radial`                     | distance kernels, and the outputs of radial neurons    |
| `thresholds`, `questions`    | growing layers of threshold neurons, and applying them |
| `smoothing`                  | exponential smoothing, for forecasts                   |
| `lapack`, `triangular`       | Cholesky factors, for Python and for kernels           |
| `compiled`, `ahead`          | Numba's settings and cache, and a quicker first run    |
| `tiles`, `intrinsics`        | products and other operations, written as LLVM code    |
| `atomics`                    | counters that threads share, likewise                  |
"""
