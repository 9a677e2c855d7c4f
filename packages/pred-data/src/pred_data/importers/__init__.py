"""The built-in importers. Each is `(path, *, options) -> Iterator[Labelled]`, and logs what it leaves out."""

from pred_signals import hookimpl


@hookimpl
def register_importers() -> dict[str, str]:
    importers = {
        "radioml2016": "radioml:radioml2016",
        "radioml2018": "radioml:radioml2018",
        "radchar": "radchar:radchar",
        "oracle": "oracle:oracle",
        "wisig": "wisig:wisig",
        "folder": "folder:folder",
        "sigmf": "sigmf:annotated",
    }
    return {name: f"{__name__}.{target}" for name, target in importers.items()}
