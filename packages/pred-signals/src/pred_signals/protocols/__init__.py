"""The built-in protocols, with their real framing, timing, coding and checksums."""

from ..registry import hookimpl

_PROTOCOLS = {
    "dme": "dme:dme",
    "mode-ac": "transponder:mode_ac",
    "mode-s": "transponder:mode_s",
    "vor": "vor:vor",
    "ais": "ais:ais",
    "pocsag": "pocsag:pocsag",
    "ble": "ble:ble",
    "bluetooth": "bluetooth:bluetooth",
    "wifi-b": "wifi_b:wifi_b",
    "wifi-ag": "wifi_ofdm:wifi_ag",
    "wifi-n": "wifi_ofdm:wifi_n",
    "zigbee": "zigbee:zigbee",
    "lora": "lora:lora",
    "ism-ook": "ism_ook:ism_ook",
    "ism-fsk": "ism_fsk:ism_fsk",
    "lte": "lte:lte",
}
PROTOCOLS = tuple(_PROTOCOLS)


@hookimpl
def register_waveforms() -> dict[str, str]:
    return {name: f"{__name__}.{target}" for name, target in _PROTOCOLS.items()}
