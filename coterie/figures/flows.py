from coterie.views.flows import Flows

__all__ = ["Flows"]
