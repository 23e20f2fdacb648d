"""The kernel ELM: a radial neuron on each training row, and ramps along each input.

G.-B. Huang, H. Zhou, X. Ding and R. Zhang, "Extreme learning machine for regression and multiclass
classification", 2012.

| Module     | Job                                                     |
|------------|---------------------------------------------------------|
| `neurons`  | the two kinds of neuron, as steps of a model            |
| `basis`    | which neurons a table gets, and the settings of them    |
| `evidence` | the settings, by gradients of the marginal likelihood   |
| `readout`  | the output weights: exact, or reduced for long tables   |
"""
