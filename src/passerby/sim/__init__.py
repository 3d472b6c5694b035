"""Batched state and the kernels that move it."""
