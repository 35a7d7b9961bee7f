"""Average two sets of weights, one trained from the other: `python -m training.blend`.

A short run learns what is new and forgets some of the rest. Going part of the way back restores
more than it loses.
"""

import argparse
from pathlib import Path

import torch

from routing.classifiers.local.base import base_folder
from training.fit import restored


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.blend", description=__doc__)
    for name in ("earlier", "later", "out"):
        parser.add_argument(name, type=Path, help="a folder of weights")
    parser.add_argument("share", type=float, help="the share of the later weights, from 0 to 1")
    options = parser.parse_args()
    model, later = (restored(base_folder(), each) for each in (options.earlier, options.later))
    with torch.no_grad():
        for weight, other in zip(model.parameters(), later.parameters(), strict=True):
            weight.lerp_(other, options.share)
    model.export(options.out)


if __name__ == "__main__":
    main()
