import os
import tempfile

# Keras writes its settings on first import; keep them out of the user's home.
os.environ.setdefault("KERAS_HOME", tempfile.mkdtemp(prefix="keras-"))
