"""The CUDA backend: our kernels, compiled by NVRTC and launched through CuPy. Imported on first use."""
