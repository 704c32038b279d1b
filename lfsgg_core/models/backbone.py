"""Photos to feature maps, through any timm model or a small one of our own."""

import hashlib
from typing import Any, Self

import torch
from torch import Tensor, nn

from lfsgg_core.errors import InputError
from lfsgg_core.models.backbone_settings import BackboneSettings

_PIXELS_AT_ONCE = 2**23  # outside training, so that a large batch takes bounded memory


class Backbone(nn.Module):
    """[B, 3, S, S] uint8 -> [B, C, h, w]. Subclasses supply the network and `extract`."""

    channels: int
    mean: Tensor
    std: Tensor

    def __init__(
        self, settings: BackboneSettings, mean: tuple[float, ...], std: tuple[float, ...]
    ) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("mean", 255 * torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor(std).view(3, 1, 1), persistent=False)

    @property
    def frozen(self) -> bool:
        return not any(parameter.requires_grad for parameter in self.parameters())

    def digest(self) -> str:
        """Changes whenever the features of a photo would."""
        digest = hashlib.sha256(f"{self.settings.name} {self.settings.image_size}".encode())
        for tensor in self.state_dict().values():
            digest.update(tensor.cpu().contiguous().numpy())
        return digest.hexdigest()[:24]

    def extract(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> Tensor:
        most = max(1, _PIXELS_AT_ONCE // pixels.shape[-1] ** 2)
        if len(pixels) > most and not self.training:
            return torch.cat([self(part) for part in pixels.split(most)])
        images = (pixels.contiguous(memory_format=torch.channels_last) - self.mean) / self.std
        return self.extract(images)

    def train(self, mode: bool = True) -> Self:
        super().train(mode and not self.frozen)
        if self.settings.pretrained:
            # Small batches would wreck the statistics that the weights were trained with.
            for module in self.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        return self


class TimmBackbone(Backbone):
    def __init__(self, settings: BackboneSettings, pretrained: bool) -> None:
        network = _create(settings, pretrained and settings.pretrained)
        config = network.pretrained_cfg
        super().__init__(settings, config["mean"], config["std"])
        self.network = network
        self.channels = network.num_features
        _freeze(network, settings.frozen)

    def extract(self, images: Tensor) -> Tensor:
        features = self.network.forward_features(images)
        if features.ndim == 3:  # a ViT: [B, prefix + h * w, C]
            patches = features[:, getattr(self.network, "num_prefix_tokens", 0) :]
            side = round(patches.shape[1] ** 0.5)
            return patches.transpose(1, 2).unflatten(2, (side, side))
        if getattr(self.network, "output_fmt", None) == "NHWC":
            return features.permute(0, 3, 1, 2)
        return features


class FiveConv(nn.Module):
    """Five convolutions at stride 8: enough for the toy world, and quick to train on a laptop."""

    num_features = 96

    def __init__(self) -> None:
        super().__init__()
        # Even kernels keep each cell centred on its own pixels, so maps line up with the photo.
        shapes = [(3, 16, 4, 2), (16, 32, 4, 2), (32, 64, 4, 2), (64, 96, 3, 1), (96, 96, 1, 1)]
        self.blocks = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False),
                    nn.BatchNorm2d(outputs),
                    nn.ReLU(inplace=True),
                )
                for inputs, outputs, kernel, stride in shapes
            )
        ).to(memory_format=torch.channels_last)
        self.pretrained_cfg = {"mean": (0.5, 0.5, 0.5), "std": (0.25, 0.25, 0.25)}
        self.feature_info = [{"module": f"blocks.{index}"} for index in range(len(shapes))]

    def forward_features(self, images: Tensor) -> Tensor:
        return self.blocks(images)


def _create(settings: BackboneSettings, pretrained: bool) -> Any:
    if settings.name == "five_conv":
        if pretrained:
            raise InputError("backbone five_conv has no pretrained weights")
        return FiveConv()
    import timm  # takes as long as torch itself

    architecture = settings.name.removeprefix("timm/")
    if not timm.is_model(architecture):
        raise InputError.unknown("timm backbone", architecture, ["five_conv", *timm.list_models()])
    config = timm.get_pretrained_cfg(architecture)
    size = {"img_size": settings.image_size} if config and config.fixed_input_size else {}
    try:
        return timm.create_model(architecture, pretrained=pretrained, num_classes=0, **size)
    except (OSError, RuntimeError) as error:
        raise InputError(f"could not load the backbone {settings.name!r}: {error}") from error


def _freeze(network: Any, share: float) -> None:
    """Freeze the stem and the first `share` of the stages."""
    if share == 1:
        network.requires_grad_(False)
    elif share > 0:
        stages = getattr(network, "blocks", None) or [
            network.get_submodule(stage["module"]) for stage in network.feature_info
        ]
        trained = {
            id(p) for stage in stages[round(share * len(stages)) :] for p in stage.parameters()
        }
        for parameter in network.parameters():
            if id(parameter) in trained:
                break
            parameter.requires_grad_(False)
