"""Sparse linear methods: a list is the user's ratings times learned item-to-item weights."""
