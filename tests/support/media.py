"""Pictures of noise, and a data set of folders."""

import io
import zipfile
from random import Random

from PIL import Image, PngImagePlugin


def picture(seed, format="PNG", side=8, **options):
    out = io.BytesIO()
    Image.frombytes("L", (side, side), Random(seed).randbytes(side * side)).save(out, format, **options)
    return out.getvalue()


def zip_of(files):
    """Each file is a minute younger than the one before."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for place, (name, data) in enumerate(files.items()):
            archive.writestr(zipfile.ZipInfo(name, (2024, 1, 1, *divmod(place, 60), 0)), data)
    return out.getvalue()


_TITLE = PngImagePlugin.PngInfo()
_TITLE.add_text("Title", "kitten")
PETS = {f"pets/cat/kitten{n}.PNG": picture(n, pnginfo=_TITLE) for n in range(60)}
PETS |= {f"pets/dog/puppy{n}.png": picture(n) for n in range(60, 120)}
