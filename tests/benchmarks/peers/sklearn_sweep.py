"""The sweep as a loop over scikit-learn's MLPClassifier."""

import sys
import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier

warnings.simplefilter("ignore")
data, accuracies = dict(np.load(sys.argv[1])), []
epochs = int(data["epochs"])
for step_size in data["step_sizes"]:
    for seed in range(data["seeds"]):
        model = MLPClassifier((8, 8), "tanh", solver="sgd", batch_size=10, momentum=0, random_state=seed)
        model.set_params(learning_rate_init=step_size, max_iter=epochs, n_iter_no_change=epochs)
        model.fit(data["x"].astype(sys.argv[2]), data["y"][:, 0])
        accuracies.append(model.score(data["x_test"], data["y_test"][:, 0]))
print(np.mean(accuracies))
