"""Built-in perceptron."""
