"""Which of PyTorch's fused attention kernels may be used."""

from contextlib import AbstractContextManager

from torch.nn.attention import SDPBackend, sdpa_kernel


def for_any_length() -> AbstractContextManager[object]:
    """Not cuDNN's, which an H100 prefers: it compiles a plan for each length that it meets."""
    return sdpa_kernel(
        [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
    )
