"""How two boxes lie to each other, as numbers that a small network can use."""

import torch
from torch import Tensor

from lfsgg_core.models.regions import SHAPE_FEATURES, centre_and_size, enclosing, shape_features

GEOMETRY_FEATURES = 2 * SHAPE_FEATURES + 30


def geometry_features(boxes: Tensor) -> Tensor:
    """[P, GEOMETRY_FEATURES], each of about unit spread, for subject and object boxes [P, 2, 4].

    A pair whose subject is on the left is mirrored, and one feature says so. What is learned on one
    side then holds on the other, and sided predicates can still be told apart.
    """
    across = boxes[:, :, 0] + boxes[:, :, 2]
    on_left = across[:, :1] < across[:, 1:]
    mirrored = boxes.clone()
    mirrored[:, :, 0], mirrored[:, :, 2] = 1 - boxes[:, :, 2], 1 - boxes[:, :, 0]
    subjects, objects = mirrored.where(on_left[..., None], boxes).unbind(1)
    shapes = shape_features(subjects), shape_features(objects)
    return torch.cat([*shapes, _layout(subjects, objects), on_left.float() - 0.5], 1)


def _layout(subjects: Tensor, objects: Tensor) -> Tensor:
    (centre, size), (other_centre, other_size) = map(centre_and_size, (subjects, objects))
    _, span = centre_and_size(enclosing(subjects, objects))
    offset = centre - other_centre
    distance = offset.norm(dim=1, keepdim=True)
    shared = size + other_size - span  # on each axis; less than 0 where there is a gap
    overlap, area, other_area = (x.prod(1, keepdim=True) for x in (shared.relu(), size, other_size))
    spans = span.repeat(1, 2)
    features = [
        2 * (subjects - objects) / spans,  # each edge against the other box's same edge
        2 * (subjects - objects.roll(2, 1)) / spans,  # and against its opposite edge
        (offset / size).asinh(),
        (offset / other_size).asinh(),
        4 * offset.abs() / span - 1,
        1.5 * offset / (distance + 1e-3),
        5 * distance - 1.5,
        (size / other_size).log().clamp(-4, 4),
        2 * (shared / size).clamp(min=-1) - 1,
        2 * (shared / other_size).clamp(min=-1) - 1,
        3 * overlap / area - 1,
        3 * overlap / other_area - 1,
        5 * overlap / (area + other_area - overlap) - 0.5,
        2.0 * (overlap > 0) - 1,
        (10 * shared).clamp(-2, 2),
    ]
    return torch.cat(features, 1)
