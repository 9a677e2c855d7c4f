"""Recordings of any length, with emitters placed in time and frequency and heard through real hardware."""

from ..hardware import Channel, Device, Receiver
from .description import read_scene
from .drawing import random_scene
from .emitter import Emitter
from .scene import Scene, capture

__all__ = ["Channel", "Device", "Emitter", "Receiver", "Scene", "capture", "random_scene", "read_scene"]
