"""Models for other languages: as ONNX, or as one C file.

`program` turns a model into one formula, with the help of `columns`, `steps` and `neurons`. The
formula has only the operations of `formulas`, which `onnx_graph` and `c_code` translate.
"""
