"""The base model: where it comes from, and how its weights are named."""

from pathlib import Path

from routing.errors import ClassifierError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
GRAPH = "onnx/model.onnx"
TOKENIZER = "tokenizer.json"
WEIGHTS = Path(__file__).with_name("weights")
"""What we trained: `encoder.npz`, `head.onnx` and `calibration.json`."""


def base_folder(model_folder: Path | None = None) -> Path:
    """The user's folder, or else the hub's copy, which is downloaded if it isn't here yet."""
    if model_folder is None:
        return _download()
    for name in (GRAPH, TOKENIZER):
        if not (model_folder / name).is_file():
            raise ClassifierError(
                f"The model folder {model_folder} has no {name}. Copy it there from {REPOSITORY}."
            )
    return model_folder


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(REPOSITORY, GRAPH, revision=REVISION)
        return Path(hf_hub_download(REPOSITORY, TOKENIZER, revision=REVISION)).parent
    except Exception as error:  # The hub passes on errors of whichever HTTP client it uses.
        raise ClassifierError(
            f"Couldn't download the model {REPOSITORY} ({type(error).__name__}). Let this machine "
            f"reach huggingface.co once, or copy {GRAPH} and {TOKENIZER} from there into a folder "
            "and name it as model-folder under [classifier]."
        ) from None
