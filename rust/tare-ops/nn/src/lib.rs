//! Matrix products, convolution, pooling and normalisation.
