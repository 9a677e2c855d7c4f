"""What a frame carries: a user's payload, checked, or a drawn one."""

import string

import numpy as np

from ..errors import PredError


def payload_bytes(payload: bytes | str, least: int, most: int) -> bytes:
    """A user's payload, given as bytes or in hex, of `least` to `most` bytes."""
    try:
        data = bytes.fromhex(payload) if isinstance(payload, str) else bytes(memoryview(payload))
    except (TypeError, ValueError):
        raise PredError(f"payload must be bytes, or pairs of hex digits such as '0a1b', not {payload!r:.40}") from None
    if not least <= len(data) <= most:
        raise PredError(f"payload must hold {least} to {most} bytes, not {len(data)}")
    return data


def payload_text(payload: str, alphabet: str, described: str, least: int, most: int) -> str:
    if not (isinstance(payload, str) and least <= len(payload) <= most and set(payload) <= set(alphabet)):
        count = least if least == most else f"{least} to {most}"
        raise PredError(f"payload must be text of {count} {described}, not {payload!r:.40}")
    return payload


def random_text(rng: np.random.Generator, length: int, alphabet: str = string.ascii_uppercase) -> str:
    return "".join(alphabet[place] for place in rng.integers(len(alphabet), size=length).tolist())


def readings(rng: np.random.Generator, payload: bytes | str | None, least: int, most: int, usual: int) -> bytes:
    """The given payload, or up to `usual` random bytes: often rich in zeros, as unencrypted readings are."""
    if payload is not None:
        return payload_bytes(payload, least, most)
    data = rng.integers(256, size=rng.integers(max(least, usual // 4), usual + 1), dtype=np.uint8)
    if len(data) > 4 and rng.random() < 0.4:
        data[2:] *= rng.random(len(data) - 2) < 0.6
    return data.tobytes()
