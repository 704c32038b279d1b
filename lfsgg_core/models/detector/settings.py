"""The detector's settings. A `detr-` backbone has DETR's decoder, and any other a dense head."""

from lfsgg_core.settings import NonNegative, Positive, Settings, Share


class DetectorSettings(Settings, frozen=True):
    # Without a detector a run trains faster, and serves only PredCls.
    enabled: bool = True
    loss_weight: NonNegative = 1.0
    # Dense head: its channels and its dropout.
    width: Positive = 64
    dropout: Share = 0.3
    # DETR: a hub name or a folder. Empty takes the COCO checkpoint of the backbone's name.
    checkpoint: str = ""

    # The rest can change after training.
    # Drop boxes that are less likely than this to hold an object.
    min_score: Share = 0.05
    # Each box becomes one object for each of its likeliest labels.
    labels_per_box: Positive = 1
    # Of two objects of one class that overlap by more than this IoU, drop the less likely.
    nms: Share = 0.5
    max_objects: Positive = 20
