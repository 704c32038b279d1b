"""What the notebooks do beyond training the two models."""

from lfsgg_core.settings import Positive, Settings


class SuiteSettings(Settings, frozen=True):
    seeds: Positive = 2
