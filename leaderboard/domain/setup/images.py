"""Pictures for a competition's description and announcements."""

import io
import re

import numpy as np
from django.db import transaction
from PIL import Image, ImageOps

from leaderboard import wording
from leaderboard.domain.core import audit
from leaderboard.domain.core.errors import Refusal
from leaderboard.models import Competition, DescriptionImage, User
from leaderboard.storage import files

MAX_BYTES = 10 * 2**20
MAX_PIXELS = 25_000_000
LONGEST_SIDE = 2400  # pixels, as kept: twice the width of a page
MOST_LOSSLESS_BYTES = 2**20  # a diagram or a screenshot needs less
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")  # never SVG, which can hold scripts


def add(competition: Competition, name: str, data: bytes, *, by: User | None) -> DescriptionImage:
    """Keep a picture, in the place of any other of its name."""
    name = re.sub(r"[^\w.-]", "_", wording.one_line(name.replace("\\", "/").rpartition("/")[2], 200))
    if not name.strip("."):
        raise Refusal("bad_name", "An image needs a name.")
    content, media_type = _redrawn(name, data)
    stored = {"key": files.put("images", content), "size": len(content), "media_type": media_type}
    with transaction.atomic():
        image, _ = competition.images.update_or_create(name=name, defaults=stored)
        audit.record(competition, by, "add_image", "Added the image {name}.", name)
    return image


@transaction.atomic
def remove(image: DescriptionImage, *, by: User | None) -> None:
    audit.record(image.competition, by, "remove_image", "Removed the image {name}.", image.name)
    image.delete()


def _redrawn(name: str, data: bytes) -> tuple[bytes, str]:
    """The pixels alone, in a file of our own making: nothing hidden in the upload survives, nor where it was taken."""
    limits = f"{MAX_BYTES // 2**20} MB and {MAX_PIXELS // 10**6} megapixels"
    too_large = Refusal("too_large", f"{name} is too large. Scale it down to at most {limits}.")
    if len(data) > MAX_BYTES:
        raise too_large
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as sent:
            if sent.width * sent.height > MAX_PIXELS:
                raise too_large
            is_photo = sent.format in ("JPEG", "MPO")
            pixels = _in_eight_bits(ImageOps.exif_transpose(sent)).convert("RGB" if is_photo else "RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        detail = f"{name} cannot be read as a picture. Save it as PNG, JPEG, GIF or WebP."
        raise Refusal("bad_image", detail) from None
    pixels.info.clear()
    pixels.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if is_photo:
        return _saved(pixels, "JPEG")
    lossless = _saved(pixels, "PNG")
    return lossless if len(lossless[0]) <= MOST_LOSSLESS_BYTES else _saved(pixels, "WEBP")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit grey, and not scale it."""
    if not image.mode.startswith("I"):
        return image
    values = np.asarray(image)
    grey = Image.fromarray((values >> 8).astype(np.uint8))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != clear))
    return grey


def _saved(pixels: Image.Image, form: str) -> tuple[bytes, str]:
    saved = io.BytesIO()
    pixels.save(saved, form, quality=85)
    return saved.getvalue(), f"image/{form.lower()}"
