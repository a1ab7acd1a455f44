"""The default image towers in 8-bit integers, on ONNX Runtime: the fast path on a CPU."""
