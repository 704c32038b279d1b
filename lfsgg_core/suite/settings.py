"""What the notebooks do beyond training the two models."""

from typing import Annotated

import msgspec

from lfsgg_core.settings import Count, Positive, Settings


class Schedule(Settings, frozen=True):
    """How much an ablation trains. 0 means as much as the main run."""

    scenes: Count = 0
    steps: Count = 0
    batch_size: Count = 0


class AblationSettings(Settings, frozen=True):
    pix2sg: Schedule = Schedule()
    hiermotif: Schedule = Schedule()
    # Pix2SG with one view and with several.
    views: Schedule = Schedule()
    # How many of the test scenes are scored; 0 for all.
    test_scenes: Count = 0
    # Freeze the main run's backbone, so that every ablation trains on cached features.
    reuse_backbone: bool = True


class ReadingSettings(Settings, frozen=True):
    """Options of `read_graphs` for the dataset. Empty leaves one unset."""

    images: str = ""
    instances: str = ""
    encoding: str = ""
    sheet: str = ""


class SuiteSettings(Settings, frozen=True):
    # How often each ablation is repeated.
    seeds: Positive = 2
    # The K of the tables' recalls. The first is the headline.
    k: Annotated[tuple[Positive, ...], msgspec.Meta(min_length=1)] = (20, 50, 100)
    # Files of other models' predictions, which join the location-free Table 1 and Figure 8.
    baselines: tuple[str, ...] = ()
    # A photo, or a folder of them, for the last notebook.
    photos: str = ""
    # How many processes, one a GPU, share each batch of a main run.
    processes: Positive = 1
    ablations: AblationSettings = AblationSettings()
    reading: ReadingSettings = ReadingSettings()
