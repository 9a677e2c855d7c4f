"""What `pred analyze` and `pred serve` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pred_model.gallery import Gallery

model_option = click.option(
    "--model", "model_name", default="nano", show_default=True, help="A model's name or folder."
)
gallery_option = click.option("--gallery", metavar="G", help="Name emitters from this gallery, which pred enroll made.")


def open_gallery(path: str | None) -> Gallery | None:
    """One that cannot be used is refused before the long work."""
    if path is None:
        return None
    from pred_model.gallery import Gallery

    gallery = Gallery(path)
    gallery.usable()
    return gallery
