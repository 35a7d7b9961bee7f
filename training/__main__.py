"""Train, export and calibrate."""

import argparse
from pathlib import Path

from routing.classifiers.local.base import WEIGHTS, base_folder
from training.calibrate import calibrate
from training.episodes import PUBLIC, own_catalogs, public_set, split_own, split_public
from training.fit import fit

STEPS = 3800


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("public", type=Path, help=f"a folder with the suites {', '.join(PUBLIC)}")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    base = base_folder()
    own, own_held = split_own(own_catalogs())
    public, public_held = split_public([public_set(options.public / name) for name in PUBLIC])
    print(f"Training on {len(own)} catalogs; {len(own_held)} are held out.", flush=True)
    model = fit(base, own, public, options.steps, options.seed)
    options.out.mkdir(parents=True, exist_ok=True)
    model.encoder.export(options.out / "encoder.npz")
    model.head.export(options.out / "head.onnx")
    calibrate(base, options.out, own_held, public_held, options.seed)


if __name__ == "__main__":
    main()
