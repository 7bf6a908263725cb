"""Tune the hierarchy's weights on BSDS500 `train`: `python -m benchmarks.tune`.

It prints `WEIGHTS` for core/cues/contour.py and core/regions/verdict.py. Each is a logistic
regression on the borders that merging meets, with a bias that puts the best level at 0.5.
Generated scenes join in at a low weight, so that clean and regular images are not forgotten.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, sparse
from sklearn.linear_model import LogisticRegression

from benchmarks import scenes
from benchmarks.bsds import Sample, Score, borders, samples
from core.arrays import Array, Labels2
from core.cues import contour
from core.cues.contour import Evidence, log_odds, strengths
from core.cues.survey import survey
from core.image import prepare
from core.parameters import Parameters
from core.regions import verdict
from core.regions.cracks import cracks_of
from core.regions.patchwork import Patchwork, pair_keys
from core.regions.tree import regions_after
from core.source import Source

SCENES = 48  # of each kind
SCENE_WEIGHT = 0.3
MOST_REGIONS = 250  # borders among more regions than this are nearly all false
NEAR = 3  # pixels from a true boundary
LEVELS = np.arange(0.35, 0.56, 0.025)
COVERING_SLACK = 0.012

Examine = Callable[[Patchwork], Evidence]


@dataclass(frozen=True)
class Case:
    """An image, merged down to a few hundred regions, with its true segmentations."""

    labels: Labels2
    patchwork: Patchwork
    overlaps: list[sparse.csr_array]  # for each person: regions × true regions, in pixels
    photo: Sample | None

    @classmethod
    def of(cls, pixels: Array, truths: list[Array], photo: Sample | None = None) -> "Case":
        image = prepare(Source.of_array(pixels), Parameters())
        basins, patchwork = survey(image.features(), image.validity, image.rgb, 0)
        patchwork = patchwork.reduced(contour.local_strengths, verdict.NODES)
        labels = regions_after(patchwork.merges, int(basins.max()))[basins]
        along = patchwork.along | {"drawn": _share_drawn(labels, patchwork, truths)}
        ones = np.ones(labels.size, np.float32)
        overlaps = [sparse.csr_array((ones, (labels.ravel(), one.ravel()))) for one in truths]
        return cls(labels, replace(patchwork.afresh(), along=along), overlaps, photo)

    def examples(self, examine: Examine, weights: dict[str, float]) -> Iterator[Array]:
        """Yield the borders of each round, as columns of evidence, truth and importance."""
        rounds: list[Patchwork] = []
        self.merge(lambda now: rounds.append(now) or examine(now), weights)
        for now in rounds:
            if now.count <= MOST_REGIONS:
                importance = now.lengths * (1 if self.photo else SCENE_WEIGHT)
                yield np.stack([*examine(now).values(), self._truth(now), importance])

    def merge(self, examine: Examine, weights: dict[str, float]) -> Patchwork:
        return self.patchwork.reduced(lambda now: strengths(now, log_odds(examine(now), weights)))

    def _truth(self, now: Patchwork) -> Array:
        """Return the share of people who drew a border, and had different regions beside it."""
        table = regions_after(now.merges, self.patchwork.count)
        members = sparse.csr_array((np.ones(len(table)), (table, np.arange(len(table)))))
        mains = [(members @ one).toarray().argmax(axis=1) for one in self.overlaps]
        parted = np.mean([np.not_equal(*now.sides(main)) for main in mains], axis=0)
        return np.minimum(parted, now.along["drawn"])


def _share_drawn(labels: Labels2, patchwork: Patchwork, truths: list[Array]) -> Array:
    disc = np.hypot(*np.ogrid[-NEAR : NEAR + 1, -NEAR : NEAR + 1]) <= NEAR
    drawn = np.mean([ndimage.binary_dilation(borders(one), disc) for one in truths], axis=0)
    cracks = cracks_of(labels)
    border = np.searchsorted(pair_keys(patchwork.pairs), pair_keys(cracks.pairs))
    totals = np.bincount(border, drawn[tuple(cracks.places.astype(int).T)])
    return (totals / patchwork.lengths).astype(np.float32)


def regress(cases: list[Case], examine: Examine, weights: dict[str, float]) -> dict[str, float]:
    columns = np.hstack([one for case in cases for one in case.examples(examine, weights)])
    *evidence, truth, importance = columns
    model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(
        np.tile(evidence, 2).T,
        np.repeat([True, False], len(truth)),
        np.concatenate([importance * truth, importance * (1 - truth).clip(0)]),
    )
    names = [*examine(cases[0].patchwork), "bias"]
    return dict(zip(names, np.append(model.coef_, model.intercept_).tolist(), strict=True))


def tune(cases: list[Case], examine: Examine, weights: dict[str, float]) -> None:
    """Refit the weights in place, and move the best level to 0.5."""
    weights |= regress(cases, examine, weights)
    weights["bias"] += np.log(3)  # F is best when a quarter of the people agree
    totals = [Score()] * len(LEVELS)
    for case in cases:
        if case.photo:
            tree = case.merge(examine, weights).tree()
            for index, level in enumerate(LEVELS):
                table = regions_after(tree.merges[: tree.merges_up_to(level)], tree.leaves)
                totals[index] += case.photo.score_labels(table[case.labels])
    for level, total in zip(LEVELS, totals, strict=True):
        print(f"level {level:.3f}: F {total.f:.4f}, covering {total.covering:.4f}")
    # F is best at finer levels than covering is, and it falls off faster.
    enough = max(total.covering for total in totals) - COVERING_SLACK
    best = LEVELS[np.argmax([total.f * (total.covering >= enough) for total in totals])]
    weights["bias"] -= np.log(best / (1 - best))
    weights |= {name: round(float(weight), 2) for name, weight in weights.items()}
    print(f"WEIGHTS = {weights}", flush=True)


def main() -> None:
    cases = [Case.of(photo.image, photo.regions, photo) for photo in samples("train")]
    drawn = (draw(seed) for draw in (scenes.mosaic, scenes.shapes) for seed in range(SCENES))
    cases += [Case.of(pixels, [truth]) for pixels, truth in drawn if truth.max() > 1]
    tune(cases, contour.local_evidence, contour.WEIGHTS)
    cases = [replace(case, patchwork=verdict.consulted(case.patchwork)) for case in cases]
    tune(cases, verdict.final_evidence, verdict.WEIGHTS)


if __name__ == "__main__":
    main()
