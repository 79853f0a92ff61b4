"""Fits the planner's choice of top-k algorithm to a card: `sweep` measures, `fit` writes."""
