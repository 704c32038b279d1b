"""Finding and naming objects on a backbone's feature map, for SGCls and SGDet."""
