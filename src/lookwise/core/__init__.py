"""Labels, boxes, results, errors and the protocols that the other layers meet at."""
