"""Programs that ask TensorFlow for the answers that Tare's tests expect."""

import os

# Read when TensorFlow is imported. Its plain kernels give the same answers on more machines than
# oneDNN's do.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
