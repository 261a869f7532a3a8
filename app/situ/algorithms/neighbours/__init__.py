"""Neighbourhood methods. Each compares the user's current history with the training ratings."""
