"""Users' folders of pictures: with masks, or as two traversals of the same places."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from passerby.core.errors import InputError
from passerby.core.footage import UNLABELLED, Labelled, Traversals
from passerby.formats.photos import PHOTO_SUFFIXES, opened_picture, read_photo

Size = tuple[int, int]  # width, height

MOST_BYTES = 8 * 10**9  # of one folder's pictures, as they are held
MOST_PLACES = 20_000

_IMAGES, _MASKS = ("images", "image", "img", "imgs"), ("labels", "masks", "annotations")
_REFERENCES = "ref", "reference", "references", "database", "db"
_MASK_ENDING = re.compile(r"[-_.](l|mask|label|labels|seg|gt)$")


def subfolder(folder: Path, *names: str) -> Path | None:
    """The first that it has of these, in any letter case."""
    found = {each.name.lower(): each for each in _listed(folder) if each.is_dir()}
    return next((found[name] for name in names if name in found), None)


def pictures_in(path: Path) -> list[Path]:
    """The picture that `path` is, or those in the folder, with frame 9 before frame 10."""
    listed = [path] if path.is_file() else _listed(path)
    if not (files := [each for each in listed if each.suffix.lower() in PHOTO_SUFFIXES]):
        raise InputError(f"{path} holds no pictures ({', '.join(PHOTO_SUFFIXES)}); check the path")
    return sorted(
        files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(30), file.name.lower())
    )


def read_pictures(files: Sequence[Path], size: Size, mode: str = "RGB") -> np.ndarray:
    if len(files) * size[0] * size[1] * len(mode) > MOST_BYTES:
        raise InputError(
            f"{files[0].parent} comes to over {MOST_BYTES // 10**9} GB at {size[0]} x {size[1]}; "
            "give fewer pictures"
        )
    scaled = (
        read_photo(file)[0].convert(mode).resize(size, Image.Resampling.BILINEAR) for file in files
    )
    return np.stack(list(map(np.asarray, scaled)))


def labelled_files(path: Path) -> tuple[list[Path], list[Path] | None]:
    """Pictures, and their masks if `path` has folders of both."""
    images = subfolder(path, *_IMAGES) if path.is_dir() else None
    files = pictures_in(images or path)
    if images is None or (masks := subfolder(path, *_MASKS)) is None:
        return files, None
    by_name = {_MASK_ENDING.sub("", file.stem.lower()): file for file in pictures_in(masks)}
    by_name |= {file.stem.lower(): file for file in pictures_in(masks)}
    if missing := [file for file in files if file.stem.lower() not in by_name]:
        raise InputError(f"{missing[0]} has no mask of its name in {masks}; add one, or remove it")
    return files, [by_name[file.stem.lower()] for file in files]


def read_mask(path: Path, classes: int = UNLABELLED) -> np.ndarray:
    """[H, W] uint8. Values from `classes` up are UNLABELLED."""
    if path.suffix.lower() in (".jpg", ".jpeg"):
        raise InputError(f"{path} is a JPEG, which blurs the classes' numbers; save masks as PNG")
    values = np.atleast_3d(np.asarray(opened_picture(path)).astype(np.int64))
    colours = values[..., :3] if values.shape[-1] > 2 else values[..., :1]
    if (colours != colours[..., :1]).any():
        raise InputError(
            f"{path} is in colour; save each class's number as grey or a palette index"
        )
    mask = colours[..., 0]
    return np.where((mask >= 0) & (mask < classes), mask, UNLABELLED).astype(np.uint8)


def read_labelled(
    files: Sequence[Path], masks: Sequence[Path], size: Size, classes: int
) -> Labelled:
    labels = []
    for file, mask in zip(files, masks, strict=True):
        own = mask_for(read_photo(file)[0], mask, classes)
        labels.append(np.asarray(Image.fromarray(own).resize(size, Image.Resampling.NEAREST)))
    return Labelled(read_pictures(files, size), np.stack(labels), [file.name for file in files])


def mask_for(picture: Image.Image, path: Path, classes: int) -> np.ndarray:
    height, width = (mask := read_mask(path, classes)).shape
    if abs(width / height * picture.height / picture.width - 1) > 0.02:
        raise InputError(
            f"{path} is {width} x {height}, and its picture {picture.width} x {picture.height}; "
            "give both the same shape"
        )
    return mask


def traversal_folders(folder: Path) -> tuple[Path, Path]:
    """Of references and of queries: the first is named so, or else comes first by name."""
    if len(both := [each for each in _listed(folder) if each.is_dir()]) != 2:
        raise InputError(
            f"{folder} holds {len(both)} folders; give one with two, of pictures of the same places"
        )
    references = subfolder(folder, *_REFERENCES) or both[0]
    return references, both[both[0] == references]


def read_traversals(
    references: Path, queries: Path, size: Size, tolerance: int | None
) -> Traversals:
    """A query shows the place of the reference with its name, or if no names are shared and the
    folders are as long, with its rank; and of the `tolerance` references either side. With no
    `tolerance`, or neither of those, the truth is not known."""
    known, asked = pictures_in(references), pictures_in(queries)
    if max(len(known), len(asked)) > MOST_PLACES:
        raise InputError(f"a traversal may have {MOST_PLACES:,} pictures; give a part of it")
    ranks = {file.stem.lower(): rank for rank, file in enumerate(known)}
    own = np.array([ranks.get(file.stem.lower(), np.nan) for file in asked])
    if np.isnan(own).all() and len(known) == len(asked):
        own = np.arange(len(asked))
    matches = None
    if tolerance is not None and not np.isnan(own).all():
        matches = abs(own[:, None] - np.arange(len(known))) <= tolerance
    names = ([file.name for file in files] for files in (known, asked))
    return Traversals(read_pictures(known, size), read_pictures(asked, size), matches, *names)


def _listed(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; check the path")
    return sorted(each for each in folder.iterdir() if not each.name.startswith((".", "__MACOSX")))
