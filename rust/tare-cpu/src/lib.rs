//! SIMD maths, GEMM, convolution and the thread pool.
