"""Reading a scanned page with the tesseract program."""

import subprocess
from io import BytesIO

import pypdfium2

from sounding.tools.reading.job import InterruptedReadError
from sounding.tools.reading.limits import MAX_SECONDS
from sounding.tools.reading.pdf.paragraphs import Paragraph

_SCALE = 300 / 72
_LONGEST_SIDE = 5000


def recognise(page: pypdfium2.PdfPage, languages: str, uri: str) -> list[Paragraph]:
    picture = BytesIO()
    scale = min(_SCALE, _LONGEST_SIDE / max(page.get_size()))
    page.render(scale=scale, grayscale=True).to_pil().save(picture, "PPM")
    command = ["tesseract", "stdin", "stdout", "--dpi", str(round(scale * 72)), "-l", languages]
    try:
        done = subprocess.run(
            command, input=picture.getvalue(), capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except FileNotFoundError as error:
        raise InterruptedReadError(uri, "it is a scan, and tesseract is not installed") from error
    except subprocess.SubprocessError as error:
        cause = f"it is a scan, and tesseract failed; are the languages {languages!r} installed?"
        raise InterruptedReadError(uri, cause) from error
    blocks = done.stdout.decode(errors="replace").split("\n\n")
    return [Paragraph(block.strip(), 1.0) for block in blocks if block.strip()]
