"""General conversations about pictures: the paper's three public sets, and a generated corpus that stands in."""

from .conversation import MARKER, Conversation, Conversations
from .generated import Generated
from .published import LCS, M4, UHD, Published

__all__ = ["LCS", "M4", "MARKER", "UHD", "Conversation", "Conversations", "Generated", "Published"]
