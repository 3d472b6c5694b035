"""Reports, videos and benchmarks."""
