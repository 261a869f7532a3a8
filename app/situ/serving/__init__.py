"""Live models, fresh histories, and the recommender that the API and the commands call."""
