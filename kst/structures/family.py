"""A structure's states are held in one of two ways: as clauses, or as a list."""

from kst.structures.clause_family import ClauseFamily
from kst.structures.listing import Listing

Family = ClauseFamily | Listing
