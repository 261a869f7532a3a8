"""Factor models: one SGD driver, and one kernel for each form of prediction."""
