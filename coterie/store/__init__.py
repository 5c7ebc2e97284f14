"""The store: named blocks of bytes, grouped into spaces that change atomically.

Redis and SQLite hold no logic beyond this interface, and pass one contract suite.
"""

from coterie.store.interface import Store
from coterie.store.transaction import Transaction, transact

__all__ = ["Store", "Transaction", "transact"]
