"""Road traffic: a town's own flow, and a car among the road users of a log."""
