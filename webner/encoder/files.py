"""Find an encoder's files, and convert them once into the cache."""

import logging
import shutil
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

from webner.errors import EncoderError

log = logging.getLogger(__name__)
ENGLISH, MULTILINGUAL = "distilbert/distilbert-base-uncased", "google-bert/bert-base-multilingual-cased"
REVISIONS = {
    ENGLISH: "12040accade4e8a0f71eabdb258fecc2e7e948be",
    MULTILINGUAL: "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
}
FILES = ("config.json", "tokenizer.json", "model.safetensors")
_REMEDY = "Name a folder that holds it with --encoder, or train with --no-encoder."


def prepare(source: str, cache: Path, remedy: str = _REMEDY) -> Path:
    """The folder of the converted encoder. `source` is one of `REVISIONS`, or a folder that holds `FILES`."""
    folder = cache / "encoders" / (REVISIONS.get(source) or _fingerprint(Path(source), remedy))
    if folder.is_dir():
        return folder
    from safetensors import SafetensorError

    from webner.encoder.convert import convert

    checkpoint = _download(source, remedy) if source in REVISIONS else Path(source)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "encoder"
        draft.mkdir()
        try:
            convert(checkpoint, draft)
        except (KeyError, ValueError, SafetensorError) as error:
            raise EncoderError(
                f"{checkpoint} is not a BERT or DistilBERT masked language model ({error!r}). {remedy}"
            ) from error
        shutil.copyfile(checkpoint / "tokenizer.json", draft / "tokenizer.json")
        with suppress(OSError):  # another run got there first
            draft.rename(folder)
    return folder


def _fingerprint(folder: Path, remedy: str) -> str:
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise EncoderError(f"The encoder folder {folder} has no {', '.join(missing)}. {remedy}")
    stats = [(folder / name).stat() for name in FILES]
    return f"{zlib.crc32(repr([folder.resolve(), [(s.st_size, s.st_mtime_ns) for s in stats]]).encode()):08x}"


def _download(name: str, remedy: str) -> Path:
    from huggingface_hub import hf_hub_download

    log.info("Getting the encoder %s, the first time only.", name)
    try:
        paths = [hf_hub_download(name, file, revision=REVISIONS[name]) for file in FILES]
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise EncoderError(f"Cannot download the encoder {name} ({type(error).__name__}). {remedy}") from error
    return Path(paths[0]).parent
