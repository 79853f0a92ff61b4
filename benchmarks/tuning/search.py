"""Finds a short list of rules that minimises the mean of log(time / best time).

The leaves of a decision tree, read from left to right, are a rule list, so a tree gives the first
draft. Then rules are dropped, moved and added while that pays, judged as the planner reads them,
fall-through included. Limits are powers of two below the largest value measured, and `any` wins a
tie, so a shape beyond the sample is treated like those at its edge.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from benchmarks.algorithms import TORCH
from benchmarks.tuning.results import Record
from benchmarks.tuning.rules import (
    ALGORITHMS,
    ANY,
    FALLBACK,
    FEW_ROWS_BARRIER,
    Limits,
    Rule,
    features,
    is_safe,
    safe_length,
)

MAX_RULES = 40
UNTIMED_RATIO = 100.0  # what an algorithm that was skipped, or ran out of memory, counts as

_LOSES_TO_TORCH_COST = math.log(2)  # added, since no choice should be slower than torch.topk
_RULE_PRICE = 0.0003  # of the mean cost: what a rule must save
_LIMIT_PRICE = 0.00002  # likewise for each limit in a rule
_TREE_DEPTH = 6
_TREE_COST_CAP = 1.0  # to the tree, one bad choice is as bad as another
_MAX_PASSES = 4

_WIDTH, _ROWS, _LENGTH, _K, _ELEMENTS = range(5)
# A rule limits at most two of rows, length and their product.
_LIMITED_TOGETHER = (
    (_WIDTH, _ROWS, _LENGTH, _K),
    (_WIDTH, _LENGTH, _K, _ELEMENTS),
    (_WIDTH, _ROWS, _K, _ELEMENTS),
)

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]


def best_time(record: Record) -> float:
    return min(time for name, time in record.times_us.items() if name != TORCH)


def fit_rules(records: Sequence[Record], max_rules: int = MAX_RULES) -> list[Rule]:
    search = _Search(records)
    rules = search.prune(search.draft(), max_rules)
    for _ in range(_MAX_PASSES):
        before = search.objective(rules)
        rules = search.prune(search.grow(search.refit(rules), max_rules), max_rules)
        if search.objective(rules) >= before:
            break
    bare = [rule for rule in rules if rule != FEW_ROWS_BARRIER]
    return bare if is_safe(bare) and search.objective(bare) < search.objective(rules) else rules


def _cost(record: Record, algorithm: str) -> float:
    """NaN where the algorithm cannot serve."""
    time = record.times_us.get(algorithm)
    if time is None:
        serves = algorithm in record.untimed or algorithm == FALLBACK
        return math.log(UNTIMED_RATIO) if serves else math.nan
    loses = time > record.times_us.get(TORCH, math.inf)
    return math.log(time / best_time(record)) + loses * _LOSES_TO_TORCH_COST


class _Search:
    def __init__(self, records: Sequence[Record]) -> None:
        self.values = np.array([features(record.point) for record in records], dtype=np.float64)
        self.costs = {a: np.array([_cost(record, a) for record in records]) for a in ALGORITHMS}
        # For each feature: its possible limits, and the first of them that holds for each point.
        self.ladders: list[_Floats] = []
        self.steps: list[_Indices] = []
        for column in self.values.T:
            powers = np.arange(np.ceil(np.log2(column.min())), np.ceil(np.log2(column.max())))
            self.ladders.append(np.append(2.0**powers, ANY))
            self.steps.append(np.searchsorted(self.ladders[-1], column))
        self._matches: dict[Rule, NDArray[np.bool_]] = {}

    def objective(self, rules: Sequence[Rule]) -> float:
        limits = sum(limit != ANY for rule in rules for limit in rule.limits)
        price = _RULE_PRICE * len(rules) + _LIMIT_PRICE * limits
        return float(self._outcome(rules)[0].mean()) + price

    def draft(self) -> list[Rule]:
        few = self.values[:, _ROWS] <= FEW_ROWS_BARRIER.limits.rows
        rules: list[Rule] = []
        self._add_leaves(rules, np.flatnonzero(few), FEW_ROWS_BARRIER.limits, _TREE_DEPTH - 1)
        rules.append(FEW_ROWS_BARRIER)
        self._add_leaves(rules, np.flatnonzero(~few), Limits(), _TREE_DEPTH)
        return list(dict.fromkeys(rules))

    def prune(self, rules: list[Rule], max_rules: int) -> list[Rule]:
        while shorter := [_without(rules, rule) for rule in rules if rule != FEW_ROWS_BARRIER]:
            best = min(shorter, key=self.objective)
            if len(rules) <= max_rules and self.objective(best) >= self.objective(rules):
                break
            rules = best
        return rules

    def refit(self, rules: list[Rule]) -> list[Rule]:
        """Swaps each rule in turn for the best one that can go anywhere in the list."""
        for rule in [rule for rule in rules if rule != FEW_ROWS_BARRIER]:
            rules = min(rules, self._with_best_rule(_without(rules, rule)), key=self.objective)
        return rules

    def grow(self, rules: list[Rule], max_rules: int) -> list[Rule]:
        while len(rules) < max_rules:
            longer = self._with_best_rule(rules)
            if self.objective(longer) >= self.objective(rules):
                break
            rules = longer
        return rules

    def _outcome(self, rules: Sequence[Rule]) -> tuple[_Floats, _Indices]:
        """For each point: the cost of the choice, and the position of the rule that makes it."""
        costs = self.costs[FALLBACK].copy()
        deciders = np.full(len(costs), len(rules), dtype=np.intp)
        for position, rule in reversed(list(enumerate(rules))):
            if rule not in self._matches:
                serves = ~np.isnan(self.costs[rule.algorithm])
                self._matches[rule] = serves & (self.values <= rule.limits).all(axis=1)
            np.copyto(costs, self.costs[rule.algorithm], where=self._matches[rule])
            deciders[self._matches[rule]] = position
        return costs, deciders

    def _with_best_rule(self, rules: list[Rule]) -> list[Rule]:
        costs, deciders = self._outcome(rules)
        best_saving, best = 0.0, rules
        for algorithm in ALGORITHMS:
            savings = np.nan_to_num(costs - self.costs[algorithm]) / len(costs)
            # Later positions go first, so that a tie leaves the earlier rules in charge.
            for position in range(len(rules), -1, -1):
                reached = np.where(deciders >= position, savings, 0.0)
                if reached[reached > 0].sum() <= best_saving:
                    continue
                saving, limits = self._best_limits(
                    reached, safe_length(algorithm, rules[:position])
                )
                if saving > best_saving:
                    best_saving = saving
                    best = [*rules[:position], Rule(limits, algorithm), *rules[position:]]
        return list(dict.fromkeys(best))

    def _best_limits(self, savings: _Floats, max_length: float) -> tuple[float, Limits]:
        """Prefix sums over a histogram give the total saving of every set of limits at once."""
        ladders = list(self.ladders)
        if max_length != ANY:
            lengths = ladders[_LENGTH]
            ladders[_LENGTH] = np.append(lengths[lengths < max_length], max_length)
        points = np.flatnonzero((savings != 0) & (self.values[:, _LENGTH] <= max_length))
        best = 0.0, Limits()
        for limited in _LIMITED_TOGETHER:
            if max_length != ANY and _LENGTH not in limited:
                continue
            totals = np.zeros([len(ladders[feature]) for feature in limited])
            np.add.at(totals, tuple(self.steps[f][points] for f in limited), savings[points])
            for axis in range(totals.ndim):
                np.cumsum(totals, axis=axis, out=totals)
            for limits in np.ix_(*(ladders[feature] for feature in limited)):
                totals -= _LIMIT_PRICE * np.isfinite(limits)
            cell = np.unravel_index(totals.argmax(), totals.shape)
            if totals[cell] > best[0]:
                chosen = {
                    Limits._fields[feature]: float(ladders[feature][step])
                    for feature, step in zip(limited, cell, strict=True)
                }
                best = float(totals[cell]), Limits(**chosen)
        return best

    def _add_leaves(self, rules: list[Rule], points: _Indices, limits: Limits, depth: int) -> None:
        """A regression tree on the algorithms' costs. Each leaf becomes a rule."""
        if len(points) == 0:
            return
        costs = np.stack([self.costs[algorithm][points] for algorithm in ALGORITHMS], axis=1)
        costs = np.minimum(np.nan_to_num(costs, nan=_TREE_COST_CAP), _TREE_COST_CAP)
        split = self._best_split(points, costs) if depth > 0 else None
        if split is None:
            algorithm = ALGORITHMS[int(costs.sum(axis=0).argmin())]
            length = min(limits.length, safe_length(algorithm, rules))
            rules.append(Rule(limits._replace(length=length), algorithm))
            return
        feature, limit = split
        below = self.values[points, feature] <= limit
        narrowed = limits._replace(**{Limits._fields[feature]: limit})
        self._add_leaves(rules, points[below], narrowed, depth - 1)
        self._add_leaves(rules, points[~below], limits, depth - 1)

    def _best_split(self, points: _Indices, costs: _Floats) -> tuple[int, float] | None:
        if costs.mean(axis=0).min() == 0:
            return None
        centred = costs - costs.mean(axis=0)
        best_gain, best = 0.0, None
        for feature, ladder in enumerate(self.ladders):
            for limit in ladder[:-1]:
                below = self.values[points, feature] <= limit
                pairs = int(below.sum()) * int((~below).sum())
                gain = float(np.square(centred[below].sum(axis=0)).sum()) / pairs if pairs else 0.0
                if gain > best_gain:
                    best_gain, best = gain, (feature, float(limit))
        return best


def _without(rules: Sequence[Rule], unwanted: Rule) -> list[Rule]:
    return [rule for rule in rules if rule != unwanted]
