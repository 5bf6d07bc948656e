"""Downloads of model files from Hugging Face, each pinned to one revision."""

import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from sounding.domain.errors import SoundingError


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str
    """A commit, so that a change upstream cannot change Sounding's results."""
    files: tuple[str, ...]
    size: str
    alternative: str = ""
    """What a user who cannot download it can do instead."""

    def download(self) -> Path:
        """The folder of the files. The hub is asked only for those that are not yet cached."""
        import huggingface_hub as hub
        from huggingface_hub import constants

        cache = Path(constants.HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}")
        folder = cache / "snapshots" / self.revision
        if not (missing := [name for name in self.files if not (folder / name).exists()]):
            return folder
        print(f"Downloading {self.repository}, once: {self.size}.", file=sys.stderr)
        try:
            with FileLock(cache / "sounding.lock"):
                # A killed download leaves a file that the hub's client neither resumes nor removes.
                for leftover in cache.glob("blobs/*.incomplete"):
                    leftover.unlink(missing_ok=True)
                for name in missing:
                    hub.hf_hub_download(self.repository, name, revision=self.revision)
        except Exception as error:  # the client raises from three HTTP stacks, with no common base
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            advice = ", or ".join(filter(None, ["Check the connection", self.alternative]))
            raise SoundingError(
                f"Cannot download {self.repository} from Hugging Face: {cause}. {advice}."
            ) from error
        return folder


def damaged_download(folder: Path, cause: Exception) -> SoundingError:
    return SoundingError(
        f"The download in {folder.parent.parent} is damaged ({cause}). "
        "Delete that folder and run again."
    )
