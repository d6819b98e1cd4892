"""The programs that can be run by name."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from defrule import KnowledgeEngine

from .knn import knn_rules
from .neighbours.metric import Metric, Scale

SLIDES_METRIC = Metric((Scale.ordinal(["small", "medium", "large"]), Scale(), Scale()), euclidean=False)
KNN_TWIN = Path(__file__).with_name("knn.clp")


class SlidesKNN(knn_rules(3)):  # type: ignore[misc]
    """KNN over size, color and shape, which have so few values that distances are worth remembering."""

    distance = staticmethod(lru_cache(maxsize=4096)(SLIDES_METRIC.__call__))


@dataclass(frozen=True)
class Builtin:
    engine: type[KnowledgeEngine]
    twin_path: Path

    @property
    def twin(self) -> str:
        """The same program in CLIPS."""
        return self.twin_path.read_text(encoding="utf-8")


BUILTINS = {"slides-knn": Builtin(SlidesKNN, KNN_TWIN)}
