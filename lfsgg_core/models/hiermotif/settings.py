"""HierMotif's settings. The defaults are the compact model; the paper presets set the paper's."""

from typing import Literal

from lfsgg_core.models.backbone_settings import BackboneSettings
from lfsgg_core.models.detector.settings import DetectorSettings
from lfsgg_core.settings import Count, NonNegative, Positive, Settings, Share


class RefinerSettings(Settings, frozen=True):
    # The share of each scene's pairs that the transformer sees; 0 for no refiner.
    share: Share = 0.0
    layers: Positive = 6
    heads: Positive = 8
    dropout: Share = 0.3


class RankingSettings(Settings, frozen=True):
    """How beliefs become a graph. These can change after training."""

    # Predictions hold all that recalls up to R@k can use, and at most 6 k relations a scene.
    k: Positive = 100
    # The most predicates that a pair offers; 0 leaves that to the protocol.
    candidates: Count = 0
    # Trades R for mR: a predicate's odds grow by 1 + balance / (its training share + 0.0005).
    balance: NonNegative = 0.0
    # The frequency prior's share in each pair's predicate probabilities. It steadies rare ones.
    prior_weight: Share = 0.0
    # SGDet: score only the pairs whose boxes overlap.
    overlap_filter: bool = False


class HierMotifSettings(Settings, frozen=True):
    backbone: BackboneSettings = BackboneSettings()
    detector: DetectorSettings = DetectorSettings()

    network: Literal["compact", "paper"] = "compact"
    # Of a pair's hidden state. The paper network's other widths follow from it.
    width: Positive = 192
    # The side of the depth map, and of the paper network's feature map and masks.
    grid: Positive = 32
    dropout: Share = 0.3
    # Compact network: the channels that it takes from the feature map, and their dropout.
    visual_width: Positive = 32
    visual_dropout: Share = 0.0
    # Compact network: the spread of the noise that training adds to the boxes' geometry.
    geometry_noise: NonNegative = 0.0
    # Compact network: also give it the frequency prior's probabilities.
    prior: bool = False

    head: Literal["bayes", "flat"] = "bayes"
    # Give the network each object's super-categories as well as its class.
    class_groups: bool = True
    # `dataset` reads the scenes' own maps, and learns to estimate one for a photo that has none.
    depth: Literal["off", "dataset", "midas"] = "off"
    midas_checkpoint: str = "Intel/dpt-large"
    # `union` masks both roles by the box around the two objects.
    masking: Literal["directed", "union"] = "directed"
    refiner: RefinerSettings = RefinerSettings()

    # `balanced` is the authors' loss; `likelihood` gives calibrated scores.
    loss: Literal["likelihood", "balanced"] = "likelihood"
    # Algorithm 1: one optimiser step for each object position, not one for the whole batch.
    dynamic_batching: bool = False
    # A step learns from this many of a scene's unrelated pairs, drawn at random; 0 for all.
    unrelated_pairs: Count = 0

    ranking: RankingSettings = RankingSettings()

    def __post_init__(self) -> None:
        if self.width % 4 or self.grid % 4:
            raise ValueError("width and grid must be multiples of 4")
        if self.refiner.share and self.width % self.refiner.heads:
            raise ValueError("width must be a multiple of refiner.heads")
        if self.prior and self.network == "paper":
            raise ValueError("the paper network has no input for the prior; set prior to false")
