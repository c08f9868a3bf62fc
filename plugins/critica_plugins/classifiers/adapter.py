"""Any scikit-learn classifier, as a classifier of configurations."""

import pkgutil
import warnings
from typing import Any, Self

from pydantic import Field, model_validator

from critica import Array, Classifier, Floats, Integers, Layout, Learner


class Sklearn(Classifier):
    """A scikit-learn classifier on flattened one-hot configurations, refitted in each round."""

    estimator: Any = Field(
        "SVC", description="an estimator, the name of a scikit-learn classifier, or module:Class"
    )

    @model_validator(mode="after")
    def _is_a_classifier(self) -> Self:
        self._prototype()
        return self

    def build(self, layout: Layout, seed: int) -> "SklearnLearner":
        from sklearn.base import clone

        estimator = clone(self._prototype())
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return SklearnLearner(estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32)), layout)

    def _prototype(self) -> Any:
        from sklearn.base import BaseEstimator, is_classifier

        estimator = _named(self.estimator) if isinstance(self.estimator, str) else self.estimator
        if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
            raise ValueError(f"{self.estimator!r} is not a scikit-learn classifier")
        return estimator


def _named(name: str) -> Any:
    from sklearn.utils.discovery import all_estimators

    known = dict(all_estimators("classifier"))
    try:
        return (known.get(name) or pkgutil.resolve_name(name))()
    except (ImportError, AttributeError, TypeError, ValueError):
        raise ValueError(
            f"cannot make the classifier {name!r}; give module:Class or one of: {', '.join(known)}"
        ) from None


class SklearnLearner(Learner):
    """A scikit-learn classifier in training."""

    def __init__(self, estimator: Any, layout: Layout) -> None:
        self.estimator = estimator
        self.layout = layout

    def fit(self, configurations: Array, labels: Integers, accuracy: float, batches: int) -> float:
        from sklearn.exceptions import ConvergenceWarning

        rows = self._rows(configurations)
        # A fit from scratch has no N_1t to keep it from learning the set by heart, so the
        # accuracy is measured on a quarter that it has not seen.
        unseen = slice(None, None, 4)
        seen = [row for row in range(len(rows)) if row % 4]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.estimator.fit(rows[seen], labels[seen])
        return float(self.estimator.score(rows[unseen], labels[unseen]))

    def score(self, configurations: Array) -> Floats:
        from scipy.special import expit

        rows = self._rows(configurations)
        if hasattr(self.estimator, "predict_proba"):
            scores: Floats = self.estimator.predict_proba(rows)[:, 1]
        elif hasattr(self.estimator, "decision_function"):
            scores = expit(self.estimator.decision_function(rows))
        else:
            scores = self.estimator.predict(rows).astype(float)
        return scores

    def _rows(self, configurations: Array) -> Floats:
        return self.layout.encode(configurations).reshape(len(configurations), -1)
