"""Pix2SG's rule for what one instance is in Visual Genome, which boxes many objects twice."""

import numpy as np

from lfsgg_core.graph import OBJECT, SUBJECT, SceneGraph

MERGE_IOU = 0.5


def merge_overlapping_instances(graph: SceneGraph) -> SceneGraph:
    """Let each related object join the first kept one of its class that it overlaps by IoU > 0.5.

    The released code visits objects in a random order. Here the largest box goes first, so the
    result does not depend on how objects or relations are listed. Every relation stays, so some
    may become repeats or loops. Objects without a box or without a relation are left alone.
    """
    if graph.boxes is None:
        return graph
    related = np.unique(graph.relations[:, [SUBJECT, OBJECT]])
    related = related[~np.isnan(graph.boxes[related]).any(axis=1)]
    boxes = graph.boxes[related]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    order = np.lexsort((*boxes.T, -areas))
    related, boxes, areas = related[order], boxes[order], areas[order]
    labels = graph.labels[related]

    joins = np.arange(len(graph.labels))
    waiting = np.bincount(labels)[labels] > 1
    for first in np.flatnonzero(waiting):
        if not waiting[first]:
            continue
        waiting[first] = False
        rest = np.flatnonzero(waiting & (labels == labels[first]))
        low = np.maximum(boxes[first, :2], boxes[rest, :2])
        high = np.minimum(boxes[first, 2:], boxes[rest, 2:])
        shared = np.maximum(high - low, 0).prod(axis=1)
        merged = rest[shared > MERGE_IOU * (areas[first] + areas[rest] - shared)]
        joins[related[merged]] = related[first]
        waiting[merged] = False

    return graph.select_objects(*np.unique(joins, return_inverse=True))
