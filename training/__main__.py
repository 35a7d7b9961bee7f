"""Train, export and calibrate."""

import argparse
from pathlib import Path

from routing.classifiers.local.base import WEIGHTS, base_folder
from training.calibrate import calibrate
from training.episodes import PUBLIC, own_catalogs, public_set, split_own, split_public
from training.fit import Plan, fit

STEPS = 3800


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    add = parser.add_argument
    add("public", type=Path, help=f"a folder with the suites {', '.join(PUBLIC)}")
    add("--out", type=Path, default=WEIGHTS, help="the folder to write the weights to")
    add("--start", type=Path, help="a folder of weights to continue from")
    add("--checkpoint", type=Path, help="a file to save progress in, and to resume from")
    add("--steps", type=int, default=STEPS, help="0 only calibrates the weights in --out")
    add("--rate", type=float, default=1.0, help="a factor on the learning rates")
    add("--frozen", type=int, default=0, help="how many of the lowest layers not to train")
    add("--threads", type=int, choices=(1, 2), default=2)
    add("--seed", type=int, default=0)
    add("--no-calibration", action="store_true", help="for weights that will be trained further")
    return parser.parse_args()


def main() -> None:
    options = _options()
    base = base_folder()
    own, own_held = split_own(own_catalogs())
    public, public_held = split_public([public_set(options.public / name) for name in PUBLIC])
    if options.steps:
        print(f"Training on {len(own)} catalogs; {len(own_held)} are held out.", flush=True)
        plan = Plan(
            steps=options.steps,
            seed=options.seed,
            start=options.start,
            rate=options.rate,
            frozen=options.frozen,
            threads=options.threads,
            checkpoint=options.checkpoint,
        )
        fit(base, own, public, plan).export(options.out)
    if not options.no_calibration:
        calibrate(base, options.out, own_held, public_held, options.seed)


if __name__ == "__main__":
    main()
