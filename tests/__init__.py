import os

# As the command does, and before numpy is imported: OpenBLAS's other threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
