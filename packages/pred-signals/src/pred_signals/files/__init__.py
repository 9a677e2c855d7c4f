"""The built-in readers. A reader's name is both its `--format` and the file extension that it claims."""

from ..registry import hookimpl

RAW_NAMES = {
    "cu8": ("cu8", "uc8", "complex16u"),
    "cs8": ("cs8", "sc8", "c8", "ci8", "complex16s"),
    "cu16": ("cu16", "complex32u"),
    "cs16": ("cs16", "sc16", "c16", "ci16", "complex32s"),
    "cs32": ("cs32", "sc32", "c32", "ci32"),
    "cf32": ("cf32", "fc32", "cfile", "complex"),
    "cf64": ("cf64", "fc64"),
}
SIGMF_PAIR = ("sigmf-meta", "sigmf-data")
SIGMF_ARCHIVES = ("sigmf", "sigmf.gz", "sigmf.xz", "sigmf.zip")


@hookimpl
def register_readers() -> dict[str, str]:
    readers = {f"raw:{kind}": names for kind, names in RAW_NAMES.items()} | {
        "sigmf:read": SIGMF_PAIR + SIGMF_ARCHIVES,
        "wav:read": ("wav", "rf64"),
        "npy:read_npy": ("npy",),
        "npy:read_npz": ("npz",),
        "mat:read": ("mat",),
        "csv:read": ("csv", "tsv", "txt"),
    }
    return {name: f"{__name__}.{target}" for target, names in readers.items() for name in names}
