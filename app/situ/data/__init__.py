"""Ratings in memory: ids, situations, tables and the files they come from."""
