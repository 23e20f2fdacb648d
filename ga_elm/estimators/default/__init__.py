"""The default GA-ELM: several kinds of hidden layer, blended by their held-out errors."""

from .blend import blend
from .member import Context, Member, MemberMaker
from .model import MEMBERS, fit_default

__all__ = ["MEMBERS", "Context", "Member", "MemberMaker", "blend", "fit_default"]
